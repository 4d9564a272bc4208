"""Who may talk to the panel: this run's token, from its own pages, by a loopback name."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memidx.texts import t

ADDRESS = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token leads every path. A cookie would not do: browsers send those to all of a host's ports."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._origin = f"http://{ADDRESS}:{port}"
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (ADDRESS, "localhost")}
        self._token = secrets.token_hex(16)
        self._ticket: str | None = None

    @property
    def url(self) -> str:
        return f"{self._origin}/{self._token}/"

    def url_for_once(self) -> str:
        """Leads to `url` a single time. For a browser's command line, which other users can read."""
        self._ticket = secrets.token_hex(16)
        return f"{self._origin}/{self._ticket}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._turn_away(scope) or self._app
        await app({**scope, "root_path": f"/{self._token}"}, receive, send_guarded)

    def _turn_away(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse(t("panel.foreign"), 403)
        given, slash, _ = scope["path"][1:].partition("/")
        if self._ticket and _same(given, self._ticket):
            self._ticket = None
        elif not _same(given, self._token):
            return PlainTextResponse(t("panel.no_token"), 403)
        elif slash:
            return None
        return RedirectResponse(f"/{self._token}/")


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
