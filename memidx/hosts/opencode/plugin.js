// memidx for OpenCode: passes a conversation's events to `memidx hook opencode`, and its answers back.
// `memidx install opencode` writes this file, and `memidx uninstall opencode` removes it.
import { spawn } from 'node:child_process'

const MEMIDX_HOOK = ["memidx", "hook", "opencode"]
const DEADLINE_MS = 5000
const TOOLS = /^(read|edit|write|multiedit|apply_patch|patch|bash|memidx_memory_(save|archive|read|search))$/
const OUTPUT_CHARS = 40_000

// Never rejects: if memidx is gone, broken or slow, the conversation goes on without it.
const run = payload => new Promise((resolve, reject) => {
  const [program, ...args] = MEMIDX_HOOK
  const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'ignore'], windowsHide: true })
  const timer = setTimeout(() => { child.kill(); reject() }, DEADLINE_MS)
  const chunks = []
  child.on('error', () => { clearTimeout(timer); reject() })
  child.on('close', () => { clearTimeout(timer); resolve(Buffer.concat(chunks).toString()) })
  child.stdout.on('data', chunk => chunks.push(chunk))
  child.stdin.on('error', () => {})
  child.stdin.end(JSON.stringify(payload))
}).then(JSON.parse).catch(() => ({}))

export const Memidx = async ({ client, directory }) => {
  const sessions = new Map()
  let capturing = Promise.resolve()

  async function send(name, id, fields) {
    const { context, message } = await run({ hook_event_name: name, session_id: id, cwd: directory, ...fields }) ?? {}
    if (message) client.tui.showToast({ body: { title: 'memidx', message, variant: 'warning' } }).catch(() => {})
    return context
  }

  // OpenCode does not say whether a conversation is new. If memidx has not briefed it, the first prompt does.
  async function open(id) {
    const found = await client.session.get({ path: { id } }).catch(() => null)
    const parent = found?.data?.parentID
    if (!parent) await send('start', id, { source: 'resume' })
    return { parent }
  }

  const textPart = ({ id, sessionID, messageID }, text) =>
    ({ id: `${id}m`, sessionID, messageID, type: 'text', text, synthetic: true })

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, open(id))
    return sessions.get(id)
  }

  return {
    async 'chat.message'({ sessionID }, { parts }) {
      const state = await session(sessionID)
      const typed = parts.filter(part => part.type === 'text' && !part.synthetic)
      if (!typed.length || state.briefed) return
      let text
      if (state.parent) {
        state.briefed = true
        text = await send('SubagentStart', state.parent, { agent_id: sessionID })
      } else {
        await Promise.all([state.afterCompaction, capturing])
        state.turn = { status: 'completed' }
        text = await send('prompt', sessionID, { prompt: typed.map(part => part.text).join('\n') })
      }
      if (text) parts.push(textPart(parts.at(-1), text))
    },

    // No message can be stored between a compaction and the next request, so the briefing is added to each.
    async 'experimental.chat.messages.transform'(_, { messages }) {
      const compaction = messages.findLast(({ parts }) => parts.some(part => part.type === 'compaction'))
      const isDone = ({ info }) => info.summary === true && info.parentID === compaction.info.id
      if (!compaction || !messages.some(isDone)) return
      const { id, sessionID } = compaction.info
      const state = await session(sessionID)
      if (state.compaction !== id) {
        state.compaction = id
        state.afterCompaction = state.parent
          ? send('SubagentStart', state.parent, { agent_id: sessionID })
          : send('start', sessionID, { source: 'compact' })
      }
      const text = await state.afterCompaction
      const last = compaction.parts.at(-1)
      if (text && last.text !== text) compaction.parts.push(textPart(last, text))
    },

    async 'tool.execute.after'({ tool, sessionID, args }, output) {
      if (!TOOLS.test(tool)) return
      const { parent } = await session(sessionID)
      const { filePath, patchText, command, content, id } = args ?? {}
      const exit = output.metadata?.exit
      const isOwn = tool.startsWith('memidx_')
      const notice = await send('tool', parent ?? sessionID, {
        tool_name: tool,
        tool_input: isOwn ? { content, id } : { filePath, patchText, command },
        tool_response: isOwn ? output.output ?? output.content : exit ? output.output.slice(-OUTPUT_CHARS) : undefined,
        exit,
        agent_id: parent && sessionID,
      })
      if (notice && typeof output.output === 'string') output.output += `\n\n${notice}`
      else if (notice) output.content?.push({ type: 'text', text: notice })
    },

    async 'experimental.text.complete'({ sessionID }, { text }) {
      const state = await session(sessionID)
      if (state.turn && text.trim()) state.turn.last_assistant_message = text
    },

    async event({ event: { type, properties } }) {
      const id = properties?.sessionID ?? properties?.info?.id
      const state = type.startsWith('session.') && await sessions.get(id)
      if (!state || state.parent) return
      if (type === 'session.deleted') sessions.delete(id)
      if (type === 'session.error' && state.turn) state.turn.status = 'error'
      if (type === 'session.idle') { // a turn that nobody typed ends here too
        // In order: OpenCode can report idle twice, and the second, with no answer, must not end the turn first.
        const { turn } = state
        capturing = capturing.then(() => send('stop', id, turn))
        state.turn = undefined
      }
    },

    // `opencode run` ends as soon as the session is idle.
    dispose: async () => { await capturing },
  }
}
