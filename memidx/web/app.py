"""The panel's routes: each view is drawn on GET, and on POST after the form's action."""

import os
import threading
import warnings
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from memidx import limits, texts
from memidx.api import Memory
from memidx.errors import MemidxError, MemidxWarning, NotFoundError
from memidx.texts import t
from memidx.web.actions import act
from memidx.web.markup import render
from memidx.web.names import Directory, Shown
from memidx.web.views import VIEWS
from memidx.web.visit import RequestContext


def make_app(memory: Memory) -> Starlette:
    """Unguarded: see `Guard`."""
    panel = _Panel(memory)
    static = StaticFiles(directory=os.path.join(os.path.dirname(__file__), "static"))
    routes = [
        Mount("/static", static),
        *(Route(path, panel.respond, methods=["GET", "POST"]) for path in ("/", "/{view}")),
    ]
    return Starlette(routes=routes, max_body_size=limits.REQUEST_BYTES)


class _Panel:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._shown = Shown()
        self._directory: Directory | None = None
        # One visit at a time: no change of ours falls inside a view, and each gets its own warnings.
        self._lock = threading.Lock()

    async def respond(self, request: Request) -> Response:
        view = request.path_params.get("view", "browse")
        if view not in VIEWS:
            return PlainTextResponse(t("panel.no_view"), 404)
        body = (await request.body()).decode(errors="replace")
        form = dict(parse_qsl(body, keep_blank_values=True)) if request.method == "POST" else None
        return await run_in_threadpool(self._visit, view, dict(request.query_params), form, request.cookies)

    def _visit(
        self, view: str, asked: dict[str, str], form: dict[str, str] | None, cookies: dict[str, str]
    ) -> Response:
        if (language := cookies.get("memidx_language")) in texts.LANGUAGES:
            texts.chosen.set(language)  # in this request's own copy of the context
        with self._lock, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", MemidxWarning)
            visit = RequestContext(self._memory, self._shown, self._projects, view, asked)
            template, status, pending = view, 200, 0
            try:
                visit.enter()
                if form is not None:
                    act(visit, form)
                with suppress(MemidxError):  # the view that needs the file says what is wrong with it
                    pending = len(visit.memory.conflicts())
                values: dict[str, Any] = VIEWS[view](visit)
            except MemidxError as error:
                template, values = "failure", {"cause": str(error)}
                status = 404 if isinstance(error, NotFoundError) else 409
            notes = dict.fromkeys(str(x.message) for x in caught if x.category is MemidxWarning)
            frame = {"pending": pending, "warnings": list(notes), "theme": cookies.get("memidx_theme")}
            return HTMLResponse(render(template, visit, frame | values).encode(errors="replace"), status)

    def _projects(self) -> Directory:
        known = self._memory.projects()
        if self._directory is None or self._directory.known != known:
            self._directory = Directory(known, self._memory.project)
        return self._directory
