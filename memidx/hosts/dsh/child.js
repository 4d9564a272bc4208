// A Python process that starts with the first question, and again after it has died or hung.
import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'

// Speaks lines of `{id, op, data}` and `{id, result}`. `ask` gives undefined when there is no answer.
export class Child {
  #process
  #waiting = new Map()
  #lastId = 0
  #overdue = false

  constructor(command, launch, config) {
    this.command = command
    this.launch = launch
    this.config = config
  }

  // For what a turn can do without. Once the child has been late, nobody waits until it answers again.
  briefly(asked) {
    if (this.#overdue) return Promise.resolve()
    return new Promise(done => {
      const timer = setTimeout(() => { this.#overdue = true; done() }, this.launch.eventTimeoutMs)
      asked.then(result => { clearTimeout(timer); done(result) })
    })
  }

  // A child that misses this deadline has hung, and the next question starts another.
  ask(op, data, deadlineMs = this.launch.toolTimeoutMs) {
    return new Promise(done => {
      const child = this.#process ??= this.#start()
      const id = ++this.#lastId
      const timer = setTimeout(() => this.#abandon(child), deadlineMs)
      this.#waiting.set(id, result => { clearTimeout(timer); this.#waiting.delete(id); done(result) })
      child.stdin.write(JSON.stringify({ id, op, data }) + '\n')
    }).catch(error => console.error(`memidx: ${error.message}`))
  }

  async close() {
    const child = this.#process
    if (!child) return
    const timer = setTimeout(() => child.kill('SIGKILL'), this.launch.eventTimeoutMs)
    await new Promise(done => { child.on('close', done); child.stdin.end() })
    clearTimeout(timer)
  }

  #start() {
    const [program, ...args] = this.command
    const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'], windowsHide: true })
    child.on('error', error => console.error(`memidx: ${error.message}`))
    child.on('close', () => this.#abandon(child))
    child.stdin.on('error', () => {})
    child.stdin.write(JSON.stringify({ home: this.launch.home, config: this.config }) + '\n')
    createInterface({ input: child.stdout }).on('line', line => {
      try {
        const { id, result } = JSON.parse(line)
        this.#overdue = false
        this.#waiting.get(id)?.(result ?? undefined)
      } catch {
        console.error(`memidx: ${line}`)
      }
    })
    return child
  }

  #abandon(child) {
    if (this.#process !== child) return
    this.#process = undefined
    child.kill('SIGKILL')
    for (const answer of this.#waiting.values()) answer()
  }
}
