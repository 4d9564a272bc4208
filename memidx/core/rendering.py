"""The text that a model gets for a read. The order of work is filter, mask, then cut."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memidx.core.code_lines import indented_below
from memidx.core.fact import PENDING_MARKER, id_number
from memidx.core.masking import mask, mask_under_topic
from memidx.errors import InputError
from memidx.texts import t
from memidx.types import Hit, Scope

if TYPE_CHECKING:
    from memidx.core.pages.page import Page

PAGE_BYTES = 32_000  # under what hosts let a tool return
MESSAGE_BYTES = 4_000
_OVERFLOW_BYTES = 8_000
_TITLES_BYTES = 1_000
_MOST_FILES = 5  # named beside one fact


class ScopeListing(NamedTuple):
    """What a read found in one scope, and the state of that scope's file."""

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
    most_bytes: int = 0  # of its facts in the reply, where that is less than the budget
    overflow: Sequence[Hit] = ()  # the facts in use for which MEMORY.md had no room


class Masker:
    """Masks the secrets in the texts of one reply, and counts them in `places`."""

    def __init__(self, scan: bool) -> None:
        self._scan = scan
        self.places = 0

    def __call__(self, text: str) -> str:
        masked, places = mask(text, self._scan)
        self.places += places
        return masked

    def under_topic(self, topic: str | None, content: str) -> str:
        """Return a fact's content masked, also where only its topic shows it to be a password."""
        shown = mask_under_topic(topic, content) if self._scan else content
        self.places += shown != content
        return self(shown)

    def attribute(self, text: str) -> str:
        """Return the text masked, and made safe inside a tag's quoted attribute."""
        return self(text).replace('"', "&quot;").replace("\n", " ")

    def notes(self) -> list[str]:
        """Return the line that says how much was masked, or no line if nothing was."""
        return [t("reading.masked", count=self.places)] if self.places else []


def masked_content(topic: str | None, content: str, mask: Callable[[str], str]) -> str:
    """Return a fact's content through a caller's `mask`, which sees the topic too if it is a `Masker`."""
    return mask.under_topic(topic, content) if isinstance(mask, Masker) else mask(content)


def cut(text: str, most_bytes: int, notice: str = "reading.cut") -> str:
    """Return the text if it fits; else as many whole characters as do, and a line that says it was cut."""
    data = text.encode()
    if len(data) <= most_bytes:
        return text
    return f"{data[:most_bytes].decode(errors='ignore')}\n{t(notice, limit=most_bytes, size=len(data))}"


def fact_line(hit: Hit, masker: Masker, with_project: bool = False) -> str:
    """Return a fact's line: its id, topic and date, and whatever else bears on how far to trust it."""
    labels = [masker(label) for label in (hit.topic, hit.at, hit.area and f"area:{hit.area}") if label]
    if files := [masker(file) for file in hit.files if file not in hit.content]:
        more = ",…" if len(files) > _MOST_FILES else ""
        labels.append(f"files:{','.join(files[:_MOST_FILES])}{more}")
    if with_project:
        labels.append(masker(hit.project or t("reading.user")))
    flags = {"archived": hit.kind == "archived" and not hit.overflow, "disputed": hit.disputed}
    labels += [t(f"reading.{name}") for name, is_set in flags.items() if is_set]
    parts = [f"- [{masker(hit.handle)}]"]
    if labels:
        parts.append(f"({', '.join(labels)})")
    if hit.pending:
        parts.append(PENDING_MARKER)
    if hit.under:
        parts.append(f"({t('facts.under', words=masker(hit.under))})")
    parts.append(indented_below(masker(hit.content), "  "))
    parts += [f"({masker(mark)})" for mark in hit.marks]
    return " ".join(filter(None, parts))


def in_memory_tag(lines: Sequence[str], masker: Masker) -> str:
    """Join the lines inside the `<memory>` tag that frames all that a model is given from memory."""
    return "\n".join(["<memory>", t("reading.outranked"), *lines, *masker.notes(), "</memory>"])


def render_scopes(scopes: Sequence[ScopeListing], filtered: bool, scan: bool) -> str:
    """Return the reply to a read. A full one is grouped by section; a `filtered` one stays in rank order."""
    masker = Masker(scan)
    return in_memory_tag(
        [line for listing in scopes for line in _scope_lines(listing, filtered, masker)], masker
    )


def render_all(hits: Sequence[Hit], notes: Sequence[str], budget: int, scan: bool) -> str:
    """Return the reply to a read across projects, each fact with its project, cut to `budget` bytes."""
    masker = Masker(scan)
    body = "\n".join(fact_line(hit, masker, with_project=True) for hit in hits)
    return in_memory_tag([cut(body, budget) or t("reading.no_match"), *map(masker, notes)], masker)


def render_page(page: "Page", scan: bool, own_project: str | None = None, part: int = 1) -> str:
    """Return the reply that shows one page, or one part of a long one.

    Its project is named unless it is `own_project`. Raises InputError if there is no such part.
    """
    masker = Masker(scan)
    labels = {"title": page.title, "scope": page.scope, "domain": page.domain, "updated": page.updated}
    labels["project"] = None if page.project == own_project else page.project
    attributes = " ".join(f'{name}="{masker.attribute(value)}"' for name, value in labels.items() if value)
    related = {"aliases": [x for x in page.aliases if x != page.title], "backlinks": page.backlinks}
    lines = [_names_line(f"reading.{key}", names, masker) for key, names in related.items() if names]
    parts = _in_parts(masker(page.content), PAGE_BYTES)
    if part > len(parts):
        raise InputError(t("reading.no_part", count=len(parts)))
    lines += [f"<memory_page {attributes}>", parts[part - 1], "</memory_page>"]
    if len(parts) > 1:
        lines.append(t("reading.page_part", part=part, count=len(parts)))
    return in_memory_tag(lines, masker)


def _in_parts(text: str, most_bytes: int) -> list[str]:
    """Split the text into parts that fit, each at the end of a line where there is one."""
    parts = []
    while len(head := text[:most_bytes].encode()[:most_bytes].decode(errors="ignore")) < len(text):
        end = head.rfind("\n", len(head) // 2) + 1 or len(head)
        parts.append(text[:end])
        text = text[end:]
    return [*parts, text]


def render_message(message: str, scan: bool) -> str:
    """Return the message of a change or a failure, masked and cut, since it may quote stored text."""
    masker = Masker(scan)
    return "\n".join([cut(masker(message), MESSAGE_BYTES, "reading.cut_plain"), *masker.notes()])


def _names_line(key: str, names: Sequence[str], masker: Masker) -> str:
    """Return the message with this key, filled in with as many of the names as fit."""
    return t(key, names=cut(", ".join(map(masker, names)), _TITLES_BYTES, "reading.cut_plain"))


def _overflow_lines(hits: Sequence[Hit], masker: Masker) -> list[str]:
    """Return a heading and the newest of the overflow facts, and say how many more there are."""
    lines, room = [], _OVERFLOW_BYTES
    for hit in sorted(hits, key=lambda hit: (hit.at or "", id_number(hit.id)), reverse=True):
        if room <= 0:
            break
        lines.append(cut(fact_line(hit, masker), _OVERFLOW_BYTES))
        room -= len(lines[-1].encode()) + 1
    if len(lines) < len(hits):
        lines.append(t("reading.more_overflow", count=len(hits) - len(lines)))
    return [f"## {t('reading.overflow')}", *lines] if lines else []


def _scope_lines(listing: ScopeListing, filtered: bool, masker: Masker) -> list[str]:
    """Return one scope's tag, with its facts and then notes on what is not shown."""
    tag, path = f"{listing.scope}_memory", masker.attribute(listing.path)
    if listing.fault:
        return [f'<{tag} path="{path}">', t("reading.unreadable", cause=masker(listing.fault)), f"</{tag}>"]
    if filtered:
        body = [fact_line(hit, masker) for hit in listing.hits]
    else:
        sections: dict[str | None, list[str]] = {}
        for hit in listing.hits:
            sections.setdefault(hit.section, []).append(fact_line(hit, masker))
        body = []
        for name, fact_lines in sections.items():
            if name:
                body.append(f"## {masker(name)}")
            body += fact_lines
    usage = f"{round(100 * listing.size / listing.budget)}% ({listing.size}/{listing.budget} bytes)"
    lines = [f'<{tag} path="{path}" usage="{usage}">']
    # Handles and parents' words are added, and must not push out the end of a file that fits its budget.
    room = listing.most_bytes or listing.budget
    if listing.size <= room:
        room += sum(len(f"[{hit.handle}] ") for hit in listing.hits if hit.handle != hit.id)
        room += sum(len(f"({t('facts.under', words=x.under)}) ".encode()) for x in listing.hits if x.under)
        room += sum(len(f" ({mark})".encode()) for hit in listing.hits for mark in hit.marks)
    if text := cut("\n".join(body), room):
        lines.append(text)
    elif filtered or not (listing.archived or listing.overflow):
        lines.append(t("reading.no_match" if filtered else "reading.empty"))
    lines += _overflow_lines(listing.overflow, masker)
    if listing.unmerged:
        lines.append(t("store.unmerged_read", path=path))
    if listing.archived and not filtered:
        lines.append(t("reading.more_archived", count=listing.archived))
    if listing.pages and not filtered:
        lines.append(_names_line("reading.pages", listing.pages, masker))
    if listing.pending:
        key = "reading.conflicts" if listing.conflicts_path else "reading.conflicts_no_file"
        where = t(key, path=masker(listing.conflicts_path))
        lines.append(f'<conflicts pending="{listing.pending}">{where}</conflicts>')
    return [*lines, f"</{tag}>"]
