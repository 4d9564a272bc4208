"""Browse: facts, concept pages and recent turns."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from memidx.errors import NotFoundError
from memidx.features.pages.links import named
from memidx.texts import t
from memidx.types import Entry, Scope
from memidx.web.names import key_of
from memidx.web.visit import RequestContext, name_of

FACTS_A_PAGE = 100  # about as many as the default budget holds
_MOST_CHANGES = 20
_MOST_SUGGESTED = 50
_MOST_TURNS = 2000  # looked through for the one that a search found


def facts(visit: RequestContext) -> dict[str, Any]:
    tab = visit.asked.get("tab")
    if tab == "archive":
        entries = visit.memory.list(archived=True)
        return {"tab": tab, "scope": None} | listing(visit, entries, entries)
    scope: Scope = "user" if tab == "user" or not visit.project else "project"
    entries = visit.memory.list(scope)
    return {"tab": scope, "scope": scope} | listing(visit, entries, entries)


def listing(visit: RequestContext, entries: Sequence[Entry], whole_file: Sequence[Entry]) -> dict[str, Any]:
    """For `facts.html`: one page of the entries, by area and then section, as the file orders those."""
    sections = {name: rank for rank, name in enumerate(dict.fromkeys(x.section for x in whole_file))}
    ordered = sorted(entries, key=lambda x: (x.scope, x.area or "", sections[x.section]))
    paged = visit.cut_page(ordered, FACTS_A_PAGE, _index_in_hand(visit, ordered))
    groups: dict[tuple[Scope, str | None], dict[str | None, list[Entry]]] = {}
    for entry in paged.items:
        groups.setdefault((entry.scope, entry.area), {}).setdefault(entry.section, []).append(entry)
    opened = visit.asked.get("history")
    traced = next((entry for entry in paged.items if name_of(entry) == opened), None) if opened else None
    return {
        "paged": paged,
        "groups": groups,
        "changes": traced and visit.memory.history(traced.handle, traced.scope, limit=_MOST_CHANGES),
        "journaled": visit.memory.settings.audit_enabled,
        "sections": list(filter(None, sections))[:_MOST_SUGGESTED],
        "areas": sorted({entry.area for entry in whole_file if entry.area})[:_MOST_SUGGESTED],
    }


def _index_in_hand(visit: RequestContext, entries: Sequence[Entry]) -> int | None:
    """Where the entry is that was just saved, searched for, or is being edited."""
    name = visit.typed.entry if visit.typed else visit.asked.get("edit")
    if name:
        return next((at for at, entry in enumerate(entries) if name_of(entry) == name), None)
    handle = visit.asked.get("focus")
    return next((at for at, entry in enumerate(entries) if entry.handle == handle), None) if handle else None


def pages(visit: RequestContext) -> dict[str, Any]:
    return {"paged": visit.cut_page(visit.memory.page_list())}


def page(visit: RequestContext) -> dict[str, Any]:
    """Raises NotFoundError."""
    everything = visit.memory.page_list()
    shown = next((x for x in everything if key_of(x.path) == visit.asked.get("key")), None)
    if shown is None:
        raise NotFoundError(t("panel.no_such_page"))
    own_scope_first = sorted(everything, key=lambda x: x.scope != shown.scope)

    @cache
    def link_to(title: str) -> str | None:
        target = named(own_scope_first, title)
        return target and visit.to("page", key=key_of(target.path))

    return {"page": shown, "link_to": link_to}


def turns(visit: RequestContext) -> dict[str, Any]:
    if not (focus := visit.asked.get("focus")):
        return {"paged": visit.fetch_page(visit.memory.turns)}
    recent = visit.memory.turns(_MOST_TURNS)
    found = (at for at, turn in enumerate(recent) if key_of((turn.path, turn.line)) == focus)
    return {"paged": visit.cut_page(recent, holding=next(found, None))}
