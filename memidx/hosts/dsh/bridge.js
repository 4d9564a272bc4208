// memidx's plugin for DeepSeek Harness. It only translates events: a Python child does the work.
// Nothing here may throw into the host's listeners or leave a promise rejected, which would end the host.
import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { Child } from './child.js'
import { servePanel } from './panel.js'

export const name = 'memidx'
export const inject = ['systemPrompt', 'tools']

const WRITING_TOOLS = ['write', 'edit']
const OUTPUT_CHARS = 20_000 // at each end of a command's output

const message = (text, source) =>
  text && { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: name, ...source } }

const textOf = ({ content }) => content.filter(block => block.type === 'text').map(block => block.text).join('\n')

// The host waits for a tool even after the person has pressed stop.
const unlessAborted = (promise, signal) => new Promise((done, fail) => {
  const stop = () => fail(new Error('aborted'))
  signal.addEventListener('abort', stop, { once: true })
  promise.then(result => { signal.removeEventListener('abort', stop); done(result) })
})

const isSubagent = session => session.header.origin === 'subagent'

const ends = text => text.length > 2 * OUTPUT_CHARS ? `${text.slice(0, OUTPUT_CHARS)}\n${text.slice(-OUTPUT_CHARS)}` : text

export async function apply(ctx, config) {
  const launch = JSON.parse(readFileSync(new URL('launch.json', import.meta.url), 'utf8'))
  const child = new Child(launch.command, launch, config ?? {})
  ctx.effect(() => () => child.close())
  const hello = await child.ask('hello', { protocol: launch.protocol }, launch.startTimeoutMs) // the host's own start waits for this
  if (!hello) throw new Error(launch.unavailable)
  // Not in the plugin's own `inject`, or a profile with no web server would not start it.
  ctx.inject(['webServer', 'connection'], web => servePanel(web, launch, config ?? {}))

  const states = new WeakMap()
  const stateOf = session => states.get(session) ?? states.set(session, { outbox: [] }).get(session)
  const who = session => ({
    session: session.id,
    cwd: ctx.get('workingDirectory')?.get(session) ?? session.header.cwd ?? null,
  })
  // A subagent's events belong to the conversation that started it, and its changes count towards that reminder.
  const whose = session => isSubagent(session)
    ? { ...who(session), session: session.header.parentSession, subagent: session.id }
    : { ...who(session), subagent: '' }

  function touchedBy({ name, agent, arguments: args }) {
    const path = name === 'str_replace_editor' ? args?.path : args?.file_path
    if (typeof path !== 'string') return {}
    const paths = [resolve(who(agent.session).cwd ?? '', path)]
    if (name === 'str_replace_editor') return args.command === 'view' ? { read: paths } : { written: paths }
    return WRITING_TOOLS.includes(name) ? { written: paths } : name === 'read' ? { read: paths } : {}
  }

  // The fields of the child's `ToolUse`, or nothing for a call that does not concern memory.
  function toolUse(exec, result) {
    const { name, agent, arguments: args } = exec
    const output = textOf(result)
    if (hello.ownTools.includes(name)) {
      const exchange = [...Object.values(args ?? {}), output].join('\n')
      return { memory_exchange: exchange, changed_memory: hello.changingTools.includes(name) }
    }
    if (typeof args?.command === 'string' && ['bash', 'pwsh'].includes(name)) {
      const failed = Boolean(result.isError || result.value?.exitCode)
      return { command: args.command, directory: who(agent.session).cwd ?? '', output: failed ? ends(output) : '', failed }
    }
    const touched = touchedBy(exec)
    return !result.isError && (touched.read || touched.written) && touched
  }

  // Each answer waits in the outbox for the next request, so one that comes late is not lost.
  const notify = (session, kind, text) =>
    text && stateOf(session).outbox.push(message(text, { form: 'notice', summary: hello.summaries[kind] }))

  // At the start, and after each compaction that took the last one away. Never on a plain resume.
  async function briefing(session) {
    const messages = session.deriveMessages()
    const state = stateOf(session)
    const checkpoint = messages.findLast(x => x.source?.kind === 'compact-checkpoint')?.id
    const compacted = checkpoint !== state.checkpoint
    const isNew = !state.begun && !messages.some(x => x.role === 'assistant')
    const hasOne = messages.some(x => x.source?.kind === name && x.source.form === 'recall')
    Object.assign(state, { checkpoint, begun: true })
    if (!hasOne && (compacted || isNew)) {
      const asked = child.ask('briefing', { source: compacted ? 'compact' : 'startup', ...whose(session) })
      await child.briefly(asked.then(text => { state.briefing = text }))
    }
    const text = state.briefing
    state.briefing = undefined
    return message(text, { form: 'recall' })
  }

  ctx.systemPrompt.section({ name: 'memidx-rules', order: 150, interpolate: false, text: hello.rules })
  for (const tool of hello.tools) {
    ctx.tools.register({
      ...tool,
      output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
      async execute(args, exec) {
        const asked = child.ask('tool', { name: tool.name, arguments: args, ...who(exec.agent.session) })
        const reply = await unlessAborted(asked, exec.signal)
        if (!reply || reply.is_error) throw new Error(reply?.text ?? launch.unavailable)
        return reply.text
      },
    })
  }

  ctx.on('tools/pre-execute', async (exec, next) => {
    const path = exec.agent && touchedBy(exec).written?.[0]
    const reason = path && await child.briefly(child.ask('objection', { path, ...who(exec.agent.session) }))
    return reason ? { kind: 'deny', reason } : next()
  })

  ctx.on('tools/result', (exec, result) => {
    const tool = exec.agent && toolUse(exec, result)
    if (!tool) return
    const { session } = exec.agent
    stateOf(session).lastAsked = child.ask('used', { tool, ...whose(session) }).then(text => notify(session, 'facts', text))
  })

  ctx.on('session/event', (session, { type, data }) => {
    const state = stateOf(session)
    if (type === 'assistant/message') state.answer = textOf(data.message) || state.answer
    if (type !== 'turn/end') return
    const completed = data.reason.kind === 'completed'
    // The child reads the turn from the transcript, which the host would otherwise write only later.
    Promise.resolve().then(() => ctx.get('sessions')?.flush(session)).catch(() => {})
    if (!isSubagent(session)) child.ask('finished', { ...who(session), answer: state.answer ?? '', completed })
    state.asked = state.answer = undefined
  })

  ctx.on('agent/pre-step', async ({ agent: { session }, step, signal }, next) => {
    const decision = await next() // compaction by size happens in here
    if (decision.kind === 'reject' || signal.aborted || (step === 1 && !decision.messages.length)) return decision
    const state = stateOf(session)
    const briefed = await briefing(session)
    if (!isSubagent(session)) {
      if (!state.checked) child.ask('check', who(session))
      state.checked = true
      const prompt = decision.messages.filter(x => x.source?.kind === 'user').map(textOf).join('\n')
      const steering = Boolean(state.asked)
      if (prompt) state.asked = true
      state.lastAsked = child.ask('step', { prompt, steering, ...who(session) }).then(due => {
        notify(session, 'facts', due?.facts)
        notify(session, 'reminder', due?.reminder)
      })
    }
    if (state.lastAsked) await child.briefly(state.lastAsked) // the child answers events in order
    return { ...decision, messages: [briefed, ...decision.messages, ...state.outbox.splice(0)].filter(Boolean) }
  }, { prepend: true })

  ctx.on('agent/request-error', async ({ agent: { session }, signal }, next) => {
    const action = await next() // compaction on overflow happens in here, and the retry skips pre-step
    const briefed = action?.kind === 'retry' && !signal.aborted && await briefing(session)
    if (briefed) session.append('user/message', briefed, { surfaceOp: 'append' })
    return action
  }, { prepend: true })
}
