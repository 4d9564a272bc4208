"""Admits only requests that carry this run's token, name a loopback host and come from no other site."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memidx.texts import t

ADDRESS = "127.0.0.1"
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors {framers}",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def with_security_headers(send: Send, framers: str) -> Send:
    """Return a `send` that adds the security headers. `framers` is who may frame the page, in CSP's terms."""
    headers = {name: value.format(framers=framers) for name, value in _SECURITY_HEADERS.items()}

    async def send_guarded(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(headers)
        await send(message)

    return send_guarded


class Guard:
    """Wraps the application, checks each request, and adds security headers to each response.

    The token starts every path. A cookie would not do: browsers send those to all of a host's ports.
    """

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._origin = f"http://{ADDRESS}:{port}"
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (ADDRESS, "localhost")}
        self._token = secrets.token_hex(16)
        self._ticket: str | None = None

    @property
    def url(self) -> str:
        """The panel's address, with the token in it."""
        return f"{self._origin}/{self._token}/"

    def single_use_url(self) -> str:
        """Return a URL that redirects to `url` once, for a browser's command line, which others can read."""
        self._ticket = secrets.token_hex(16)
        return f"{self._origin}/{self._ticket}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._refusal_or_redirect(scope) or self._app
        await app({**scope, "root_path": f"/{self._token}"}, receive, with_security_headers(send, "'none'"))

    def _refusal_or_redirect(self, scope: Scope) -> Response | None:
        """Return the response that the request gets in place of the panel's, or None to let it through."""
        headers = Headers(scope=scope)
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse(t("panel.foreign"), 403)
        given, slash, _ = scope["path"][1:].partition("/")
        if self._ticket and _matches_secret(given, self._ticket):
            self._ticket = None
        elif not _matches_secret(given, self._token):
            return PlainTextResponse(t("panel.no_token"), 403)
        elif slash:
            return None
        return RedirectResponse(f"/{self._token}/")


def _matches_secret(given: str, secret: str) -> bool:
    """Compare the two in constant time."""
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
