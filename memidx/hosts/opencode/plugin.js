// memidx for OpenCode: passes a conversation's events to `memidx hook opencode`, and its answers back.
// `memidx install opencode` writes this file, and `memidx uninstall opencode` removes it.
import { spawn } from 'node:child_process'

const MEMIDX_HOOK = ["memidx", "hook", "opencode"]
const DEADLINE_MS = 5000
const WRITING_TOOLS = new Set(['edit', 'write', 'multiedit', 'apply_patch', 'patch'])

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
  let capturing

  async function send(name, id, fields) {
    const { context, message } = await run({ hook_event_name: name, session_id: id, cwd: directory, ...fields }) ?? {}
    if (message) client.tui.showToast({ body: { title: 'memidx', message, variant: 'warning' } }).catch(() => {})
    return context
  }

  async function open(id) {
    const found = await client.session.get({ path: { id } }).catch(() => null)
    const parent = found?.data?.parentID
    return { parent, recall: parent ? undefined : send('start', id, { source: 'startup' }) }
  }

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, open(id))
    return sessions.get(id)
  }

  return {
    async 'chat.message'({ sessionID }, { parts }) {
      const state = await session(sessionID)
      const typed = parts.filter(part => part.type === 'text' && !part.synthetic)
      if (state.parent || !typed.length) return
      await state.recall
      state.turn = { status: 'completed' }
      const text = await send('prompt', sessionID, { prompt: typed.map(part => part.text).join('\n') })
      const { id, messageID } = parts.at(-1)
      if (text) parts.push({ id: `${id}m`, sessionID, messageID, type: 'text', text, synthetic: true })
    },

    async 'experimental.chat.system.transform'({ sessionID }, { system }) {
      if (!sessionID) return
      const text = await (await session(sessionID)).recall
      // A second entry would become a second system message, which some providers reject.
      if (text && !system[0]?.includes(text)) system[0] = [system[0], text].filter(Boolean).join('\n\n')
    },

    async 'tool.execute.after'({ tool, sessionID, args }, output) {
      if (!WRITING_TOOLS.has(tool)) return
      const { parent } = await session(sessionID)
      const { filePath, patchText } = args ?? {}
      const fields = { tool_name: tool, tool_input: { filePath, patchText }, agent_id: parent && sessionID }
      const notice = await send('tool', parent ?? sessionID, fields)
      if (notice) output.output += `\n\n${notice}`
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
      if (type === 'session.compacted') state.recall = send('start', id, { source: 'compact' })
      if (type === 'session.error' && state.turn) state.turn.status = 'error'
      if (type === 'session.idle' && state.turn) {
        capturing = send('stop', id, state.turn)
        state.turn = undefined
      }
    },

    // `opencode run` ends as soon as the session is idle.
    dispose: async () => { await capturing },
  }
}
