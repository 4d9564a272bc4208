// Passes the panel's requests from DSH's web server to Python, once DSH's login has admitted them.
import { Child } from './child.js'

// Keeps one byte more than the limit, which is enough for the panel to refuse the request.
async function bodyOf(request, limit) {
  const chunks = []
  let size = 0
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    chunks.push(chunk)
    if ((size += chunk.length) > limit) break
  }
  request.resume()
  return Buffer.concat(chunks, Math.min(size, limit + 1))
}

export function servePanel(ctx, launch, config) {
  // A process of its own, so that no view, however slow, can hold up a conversation.
  const child = new Child(launch.panelCommand, launch, config)
  ctx.effect(() => () => child.close())

  async function answer(request, response) {
    const rejection = ctx.connection.requestRejection(request)
    if (rejection !== undefined) return response.writeHead(rejection).end()
    const { cookie, authorization, ...headers } = request.headers // DSH's login stays in DSH
    const body = (await bodyOf(request, launch.requestBytes)).toString('base64')
    const data = { method: request.method, target: request.url, headers, body }
    const reply = await child.ask('request', data, launch.panelTimeoutMs)
    if (reply) response.writeHead(reply.status, reply.headers).end(Buffer.from(reply.body, 'base64'))
    else response.writeHead(503, { 'content-type': 'text/plain; charset=utf-8' }).end(launch.panelUnavailable)
  }

  const handler = (request, response) => answer(request, response).catch(() => response.destroy())
  ctx.effect(() => ctx.webServer.register({ kind: 'prefix', path: '/memidx', handler }))
}
