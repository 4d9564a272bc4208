"""The text that a model gets for a read. The order of work is filter, mask, then cut."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memidx.core.fact import PENDING_MARKER
from memidx.core.masking import MASK, mask
from memidx.texts import t
from memidx.types import Hit, Scope

if TYPE_CHECKING:
    from memidx.core.pages.page import Page

PAGE_BYTES = 32_000  # under what hosts let a tool return
MESSAGE_BYTES = 4_000
_TITLES_BYTES = 1_000
_WHOLE_FACT_CHARS = 1_000  # in a search, a longer fact would crowd out the other hits


class ScopeListing(NamedTuple):
    """One scope's share of a read."""

    scope: Scope
    path: str
    size: int = 0
    budget: int = 0
    hits: Sequence[Hit] = ()
    pending: int = 0
    archived: int = 0
    conflicts_path: str = ""  # empty after a clone or a merge, until the next write makes the file
    unmerged: bool = False
    fault: str | None = None
    pages: Sequence[str] = ()  # their titles


class Masker:
    """Masks many texts for one reply, and keeps the count that the reply must give."""

    def __init__(self, scan: bool) -> None:
        self._scan = scan
        self.places = 0

    def __call__(self, text: str) -> str:
        masked, places = mask(text, self._scan)
        self.places += places
        return masked

    def attribute(self, text: str) -> str:
        return self(text).replace('"', "&quot;").replace("\n", " ")

    def notes(self) -> list[str]:
        return [t("reading.masked", count=self.places)] if self.places else []


def cut(text: str, most_bytes: int, notice: str = "reading.cut") -> str:
    """The text if it fits; else as much as does, ended on a character boundary, and a line that says so."""
    data = text.encode()
    if len(data) <= most_bytes:
        return text
    return f"{data[:most_bytes].decode(errors='ignore')}\n{t(notice, limit=most_bytes, size=len(data))}"


def fact_line(hit: Hit, masker: Masker, with_project: bool = False) -> str:
    """A fact with its id, topic and date, and whatever else bears on how far to trust it."""
    labels = [masker(label) for label in (hit.topic, hit.at, hit.area and f"area:{hit.area}") if label]
    if with_project:
        labels.append(masker(hit.project or t("reading.user")))
    flags = {"archived": hit.kind == "archived", "disputed": hit.disputed}
    labels += [t(f"reading.{name}") for name, is_set in flags.items() if is_set]
    parts = (
        f"- [{masker(hit.handle)}]",
        f"({', '.join(labels)})" * bool(labels),
        PENDING_MARKER * hit.pending,
        masker(hit.content),
    )
    return " ".join(filter(None, parts))


def wrap(lines: Sequence[str], masker: Masker) -> str:
    """The frame of everything that a model is given from memory."""
    return "\n".join(["<memory>", t("reading.outranked"), *lines, *masker.notes(), "</memory>"])


def render_scopes(scopes: Sequence[ScopeListing], filtered: bool, scan: bool) -> str:
    """A full read is grouped by section; a `filtered` one stays in rank order."""
    masker = Masker(scan)
    return wrap([line for shown in scopes for line in _scope_lines(shown, filtered, masker)], masker)


def render_all(hits: Sequence[Hit], notes: Sequence[str], budget: int, scan: bool) -> str:
    masker = Masker(scan)
    body = "\n".join(fact_line(hit, masker, with_project=True) for hit in hits)
    return wrap([cut(body, budget) or t("reading.no_match"), *map(masker, notes)], masker)


def render_search(
    hits: Sequence[Hit], notes: Sequence[str], with_project: bool, budget: int, scan: bool
) -> str:
    masker = Masker(scan)
    body = "\n".join(_found_line(hit, masker, with_project) for hit in hits)
    notes = [t("reading.whole_pages")] * any(hit.kind == "page" for hit in hits) + list(notes)
    return wrap([cut(body, budget) or t("reading.no_match"), *map(masker, notes)], masker)


def render_page(page: "Page", scan: bool, own_project: str | None = None) -> str:
    masker = Masker(scan)
    labels = {"title": page.title, "scope": page.scope, "domain": page.domain, "updated": page.updated}
    labels["project"] = None if page.project == own_project else page.project
    attributes = " ".join(f'{name}="{masker.attribute(value)}"' for name, value in labels.items() if value)
    related = {"aliases": [x for x in page.aliases if x != page.title], "backlinks": page.backlinks}
    lines = [_names(f"reading.{key}", names, masker) for key, names in related.items() if names]
    body = cut(masker(page.content), PAGE_BYTES, "reading.cut_page")
    return wrap([*lines, f"<memory_page {attributes}>", body, "</memory_page>"], masker)


def render_message(message: str, scan: bool) -> str:
    """What a change or a failure says, which may quote stored text."""
    masker = Masker(scan)
    return "\n".join([cut(masker(message), MESSAGE_BYTES, "reading.cut_plain"), *masker.notes()])


def _names(key: str, names: Sequence[str], masker: Masker) -> str:
    return t(key, names=cut(", ".join(map(masker, names)), _TITLES_BYTES, "reading.cut_plain"))


def _found_line(hit: Hit, masker: Masker, with_project: bool) -> str:
    is_fact = hit.kind in ("fact", "archived")
    if is_fact and len(hit.content) <= _WHOLE_FACT_CHARS:
        return fact_line(hit, masker, with_project or hit.scope == "user")
    snippet = hit.snippet or ""
    masker.places += snippet.count(MASK)  # it was cut from masked text
    if is_fact:
        return fact_line(
            hit._replace(id=hit.handle, content=snippet), masker, with_project or hit.scope == "user"
        )
    is_page = hit.kind == "page"
    labels = (is_page and hit.topic, hit.at, is_page and with_project and (hit.project or t("reading.user")))
    described = ", ".join(masker(label) for label in labels if label)
    return f"- [{t(f'reading.{hit.kind}')}] ({described}) {masker(snippet)}"


def _scope_lines(shown: ScopeListing, filtered: bool, masker: Masker) -> list[str]:
    tag, path = f"{shown.scope}_memory", masker.attribute(shown.path)
    if shown.fault:
        return [f'<{tag} path="{path}">', t("reading.unreadable", cause=masker(shown.fault)), f"</{tag}>"]
    if filtered:
        body = [fact_line(hit, masker) for hit in shown.hits]
    else:
        sections: dict[str | None, list[str]] = {}
        for hit in shown.hits:
            sections.setdefault(hit.section, []).append(fact_line(hit, masker))
        body = [
            line
            for name, lines in sections.items()
            for line in [f"## {masker(name or '')}"] * bool(name) + lines
        ]
    usage = f"{round(100 * shown.size / shown.budget)}% ({shown.size}/{shown.budget} bytes)"
    lines = [f'<{tag} path="{path}" usage="{usage}">']
    # Handles are not in the file, and must not push the end of one that fits its budget out of the reply.
    handles = sum(len(f"[{hit.handle}] ") for hit in shown.hits if not hit.id) * (shown.size <= shown.budget)
    text = cut("\n".join(body), shown.budget + handles)
    lines.append(text or t("reading.no_match" if filtered else "reading.empty"))
    if shown.unmerged:
        lines.append(t("store.unmerged_read", path=path))
    if shown.archived and not filtered:
        lines.append(t("reading.more_archived", count=shown.archived))
    if shown.pages and not filtered:
        lines.append(_names("reading.pages", shown.pages, masker))
    if shown.pending:
        key = "reading.conflicts" if shown.conflicts_path else "reading.conflicts_no_file"
        where = t(key, path=masker(shown.conflicts_path))
        lines.append(f'<conflicts pending="{shown.pending}">{where}</conflicts>')
    return [*lines, f"</{tag}>"]
