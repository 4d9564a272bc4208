"""Routes the panel's requests. A GET draws a view; a POST runs the form's action and then draws it."""

import mimetypes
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
from memidx.web.actions import run_action
from memidx.web.conversation_list import ConversationList
from memidx.web.keys import Snapshots
from memidx.web.project_list import ProjectList
from memidx.web.request_context import RequestContext
from memidx.web.templating import render
from memidx.web.views import VIEWS


def make_app(memory: Memory, embedded: bool = False) -> Starlette:
    """Build the panel's web application. It checks no access, so serve it only inside a guard.

    Every address in its pages is relative, so it works under any path that ends in a slash. `embedded` lays
    it out for a pane of another program.
    """
    panel = _Panel(memory, embedded)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain, which is not run
    static = StaticFiles(directory=os.path.join(os.path.dirname(__file__), "static"))
    routes = [
        Mount("/static", static),
        *(Route(path, panel.respond, methods=["GET", "POST"]) for path in ("/", "/{view}")),
    ]
    app = Starlette(routes=routes, max_body_size=limits.REQUEST_BYTES)
    app.router.redirect_slashes = False  # such a redirect would not know an embedder's path
    return app


class _Panel:
    """Answers requests, and holds what lasts from one to the next."""

    def __init__(self, memory: Memory, embedded: bool) -> None:
        self._memory, self._embedded = memory, embedded
        self._snapshots = Snapshots()
        self._conversations = ConversationList(memory)
        self._project_list: ProjectList | None = None
        # One request at a time: no change of ours falls inside a view, and each gets its own warnings.
        self._lock = threading.Lock()

    async def respond(self, http: Request) -> Response:
        """Read an HTTP request, and answer it on a worker thread."""
        view = http.path_params.get("view", "browse")
        if view not in VIEWS:
            return PlainTextResponse(t("panel.no_view"), 404)
        body = (await http.body()).decode(errors="replace")
        form = dict(parse_qsl(body, keep_blank_values=True)) if http.method == "POST" else None
        return await run_in_threadpool(self._handle, view, dict(http.query_params), form, http.cookies)

    def _handle(
        self, view: str, params: dict[str, str], form: dict[str, str] | None, cookies: dict[str, str]
    ) -> Response:
        """Run the action of the form, if any, and draw the view, or the failure page on a MemidxError."""
        language = params.get("lang", "")[:2].lower() or cookies.get("memidx_language")
        if language in texts.LANGUAGES:
            texts.chosen.set(language)  # in this request's own copy of the context
        texts.rewording.set("panel_wording")  # messages name the panel's buttons, not commands
        with self._lock, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", MemidxWarning)
            request = RequestContext(
                self._memory, self._snapshots, self._current_projects, self._conversations, view, params
            )
            status, pending = 200, 0
            try:
                request.open_project()
                if form is not None:
                    run_action(request, form)
                with suppress(MemidxError):  # the view that needs the file says what is wrong with it
                    pending = len(request.memory.conflicts())
                template = request.view  # an action may lead on to another
                values: dict[str, Any] = VIEWS[template](request)
            except MemidxError as error:
                template, values = "failure", {"cause": str(error)}
                status = 404 if isinstance(error, NotFoundError) else 409
            notes = dict.fromkeys(str(x.message) for x in caught if x.category is MemidxWarning)
            frame = {
                "pending": pending,
                "warnings": list(notes),
                "theme": params.get("theme") or cookies.get("memidx_theme"),
                "embedded": self._embedded,
                "failed": status != 200 or bool(request.notice and request.notice.failed),
            }
            return HTMLResponse(render(template, request, frame | values).encode(errors="replace"), status)

    def _current_projects(self) -> ProjectList:
        """Return the project list, building it again only if the known projects have changed."""
        known = self._memory.projects()
        if self._project_list is None or self._project_list.known != known:
            self._project_list = ProjectList(known, self._memory.project)
        return self._project_list
