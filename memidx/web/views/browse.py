"""The Browse views: facts and concept pages."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from memidx.core.pages.page import Page
from memidx.errors import NotFoundError
from memidx.features.pages.links import page_named
from memidx.texts import t
from memidx.types import Entry, Scope
from memidx.web.keys import key_of, key_of_entry
from memidx.web.request_context import Notice, RequestContext

_FACTS_PER_PAGE = 100  # about as many as the default budget holds
_MOST_CHANGES = 20
_MOST_SUGGESTED = 50


def facts(request: RequestContext) -> dict[str, Any]:
    """Gather the entries of the chosen tab: the project's, the user's, or the archive's."""
    request.memory.refresh_marks()
    tab = request.params.get("tab")
    if tab == "archive":
        entries = request.memory.list(archived=True)
        return {"tab": tab, "scope": None} | fact_list_values(request, entries, entries)
    scope: Scope = "user" if tab == "user" or not request.project else "project"
    entries = request.memory.list(scope)
    return {"tab": scope, "scope": scope} | fact_list_values(request, entries, entries)


def fact_list_values(
    request: RequestContext, entries: Sequence[Entry], whole_file: Sequence[Entry]
) -> dict[str, Any]:
    """Gather what `facts.html` needs: one page of the entries, grouped by area and then by section.

    `whole_file` gives the order of the sections, and the names that the editor suggests.
    """
    sections = {name: rank for rank, name in enumerate(dict.fromkeys(x.section for x in whole_file))}
    ordered = sorted(entries, key=lambda x: (x.scope, x.area or "", sections[x.section]))
    focused = _index_of_focused(request, ordered)
    if request.unsaved and request.unsaved.entry_key and focused is None:
        request.notice = Notice(request.unsaved.message, failed=True)  # the browser keeps its own form
    paged = request.cut_page(ordered, _FACTS_PER_PAGE, focused)
    groups: dict[tuple[Scope, str | None], dict[str | None, list[Entry]]] = {}
    for entry in paged.items:
        groups.setdefault((entry.scope, entry.area), {}).setdefault(entry.section, []).append(entry)
    opened = request.params.get("history")
    with_history = (
        next((entry for entry in paged.items if key_of_entry(entry) == opened), None) if opened else None
    )
    return {
        "paged": paged,
        "groups": groups,
        "changes": with_history
        and request.memory.history(with_history.handle, with_history.scope, limit=_MOST_CHANGES),
        "sections": list(filter(None, sections))[:_MOST_SUGGESTED],
        "areas": sorted({entry.area for entry in whole_file if entry.area})[:_MOST_SUGGESTED],
    }


def _index_of_focused(request: RequestContext, entries: Sequence[Entry]) -> int | None:
    """Return the index of the entry that is being edited, or was just saved or searched for."""
    name = request.unsaved.entry_key if request.unsaved else request.params.get("edit")
    if name:
        return next((at for at, entry in enumerate(entries) if key_of_entry(entry) == name), None)
    handle = request.params.get("focus")
    return next((at for at, entry in enumerate(entries) if entry.handle == handle), None) if handle else None


def pages(request: RequestContext) -> dict[str, Any]:
    """Gather one page of the list of concept pages."""
    return {"paged": request.cut_page(request.memory.page_list())}


def page(request: RequestContext) -> dict[str, Any]:
    """Gather one concept page, and the function that resolves its links. Raises NotFoundError."""
    everything = request.memory.page_list()
    shown = next((x for x in everything if key_of(x.path) == request.params.get("key")), None)
    if shown is None:
        raise NotFoundError(t("panel.no_such_page"))
    own_scope_first = _own_scope_first(everything, shown)

    @cache
    def link_to(title: str) -> str | None:
        target = page_named(own_scope_first, title)
        return target and request.url_for("page", key=key_of(target.path))

    def links_here(other: Page) -> bool:
        reachable = _own_scope_first(everything, other)
        return any(page_named(reachable, link) is shown for link in other.links)

    # Both scopes may have a page with a backlink's title.
    backlinks = [x for x in everything if x.title in shown.backlinks and x is not shown and links_here(x)]
    return {"page": shown, "link_to": link_to, "backlinks": backlinks}


def _own_scope_first(pages: Sequence[Page], page: Page) -> list[Page]:
    """Return the pages in the order in which a link on `page` tries them."""
    return sorted(pages, key=lambda other: other.scope != page.scope)
