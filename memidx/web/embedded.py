"""The panel inside another program's page: that program's server logs people in and passes requests on."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message

from memidx.api import Memory
from memidx.texts import t
from memidx.web.app import make_app
from memidx.web.guard import with_security_headers


class Reply(NamedTuple):
    """An HTTP response, for the embedder's server to send as it is."""

    status: int
    headers: dict[str, str]
    body: bytes


class EmbeddedPanel:
    """Answers the requests for one path of an embedder's server. It opens no port and checks no login.

    Pages of the same origin may frame it. A request from any other site is refused.
    """

    def __init__(self, memory: Memory, prefix: str) -> None:
        """Serve this memory under the path `prefix`, such as `/memidx`."""
        self._app = make_app(memory, embedded=True)
        self._prefix = prefix.rstrip("/")

    def respond(self, method: str, target: str, headers: Mapping[str, str], body: bytes = b"") -> Reply:
        """Answer one request, whose `target` (path and query) and headers are as the browser sent them.

        Any thread may call this, unless an event loop is running in it.
        """
        path, _, query = target.partition("?")
        sent = {name.lower(): value for name, value in headers.items()} | {"content-length": str(len(body))}
        scope = {
            "type": "http",
            "method": method.upper(),
            "path": unquote(path),
            "root_path": self._prefix,
            "query_string": query.encode(),
            "headers": [(name.encode(), value.encode()) for name, value in sent.items()],
            "asgi": {"spec_version": "2.4"},  # so that no response waits to hear of a disconnection
        }
        messages: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request", "body": body}

        async def send(message: Message) -> None:
            messages.append(message)

        async def run() -> None:
            await self._app_for(path, query, sent)(scope, receive, with_security_headers(send, "'self'"))

        asyncio.run(run())
        start, *parts = messages
        answered = {name.decode(): value.decode("latin-1") for name, value in start["headers"]}
        return Reply(start["status"], answered, b"".join(part.get("body", b"") for part in parts))

    def _app_for(self, path: str, query: str, headers: Mapping[str, str]) -> ASGIApp:
        """Return the panel, or the response that the request gets in its place."""
        if _is_from_another_site(headers):
            return PlainTextResponse(t("panel.foreign_site"), 403)
        if path == self._prefix:
            return RedirectResponse(f"{path}/?{query}".removesuffix("?"))
        if not path.startswith(f"{self._prefix}/"):
            return PlainTextResponse(t("panel.no_view"), 404)
        return self._app


def _is_from_another_site(headers: Mapping[str, str]) -> bool:
    """Tell whether a page of another origin made the request.

    Browsers send Sec-Fetch-Site only over HTTPS and to loopback, but Origin with every POST.
    """
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")
