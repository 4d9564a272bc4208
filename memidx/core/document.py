"""A memory file's text and its entries, with edits that change one entry's bytes and no others."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import dropwhile, islice
from typing import NamedTuple

from memidx.core.fact import Fact, format_fact
from memidx.core.markdown import outline, split_lines
from memidx.core.text import normalize_text, topic_key
from memidx.errors import WriteError
from memidx.texts import LANGUAGES, catalogue, t

BOM = "\ufeff"
STANDARD_SECTIONS = ("conventions", "decisions", "pitfalls")


class Removed(NamedTuple):
    """An entry's source text, and where it stood."""

    source: str
    section: str | None
    line: int
    place: int  # how many entries were above it; -1 if that is not known


class Document:
    """Immutable: an edit returns a new document, after checking that it reads back as intended."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self.lines = split_lines(text.removeprefix(BOM))
        self.facts, self.headings, self.unmerged, unclosed = outline(self.lines)
        self.end = len(self.lines) if unclosed is None else unclosed  # an unclosed block takes no entries
        if self.unmerged:
            self.facts = _freeze_unmerged(self.facts)

    @cached_property
    def size(self) -> int:
        """Bytes on disk."""
        return len(self.text.encode())

    @cached_property
    def disputed(self) -> frozenset[str]:
        """Ids of the entries that a pending entry contests."""
        return frozenset(other for fact in self.facts if fact.pending for other in fact.conflict_with)

    def source(self, fact: Fact) -> str:
        """The entry as it stands in the file, without its last line end."""
        return "".join(self.lines[fact.start : fact.end]).rstrip("\r\n")

    def named(self, handle: str) -> list[Fact]:
        """The entries that an id or a handle names."""
        return [fact for fact in self.facts if fact.handle in (handle, handle.lower())]

    def section_named(self, name: str | None) -> str:
        """This file's spelling of a section, in either language; None asks for the unsorted one."""
        wanted = normalize_text(name or t("files.unsorted"))
        spellings = {wanted}
        for key in (*STANDARD_SECTIONS, "unsorted"):
            translations = [catalogue("files", language)[key] for language in LANGUAGES]
            if wanted in map(normalize_text, translations):
                spellings.update(map(normalize_text, translations))
        titles = [heading.text for heading in self.headings if heading.level == 2]
        exact = [title for title in titles if title == name]
        return (
            exact or [x for x in titles if normalize_text(x) in spellings] or [name or t("files.unsorted")]
        )[0]

    def replace(self, changes: Mapping[Fact, Fact | str | None]) -> "Document":
        """Entries rewritten in place, set to a given source text, or (None) removed. Raises WriteError."""
        expected = [changes.get(fact, fact) for fact in self.facts]
        wanted = [fact_in(new) if isinstance(new, str) else new for new in expected if new is not None]
        # An empty bullet holds a parent's place, or its children would become another entry's, or code.
        for keep_bullets in (False, True):
            lines = self.lines.copy()
            for old in sorted(changes, key=lambda fact: fact.start, reverse=True):
                new = changes[old]
                if isinstance(new, Fact):
                    new = format_fact(new._replace(prefix=old.prefix))
                elif new is None and (keep_bullets or _has_children(old, lines)):
                    new = f"{old.prefix}<!-- -->"
                last = lines[old.end - 1]
                lines[old.start : old.end] = [] if new is None else [new + last[len(last.rstrip("\r\n")) :]]
            edited = self.with_lines(lines)
            if _meanings(edited.facts) == _meanings(wanted):
                return edited
        raise WriteError(t("store.unsafe_edit"))

    def add(self, new: Sequence[Fact | str], section: str | None) -> "Document":
        """Entries, or source texts of entries, added at the end of a section. Raises WriteError."""
        if not new:
            return self
        title = self.section_named(section)
        texts = [x if isinstance(x, str) else format_fact(x._replace(prefix="- ")) for x in new]
        added = [fact_in(x) if isinstance(x, str) else x for x in new]
        ends = self.section_ends()
        at, has_heading = ends.get(title, self.end), title in ends
        before = [fact for fact in self.facts if fact.start < at]
        follows_entry = bool(before) and before[-1].end == at
        if not has_heading:
            texts = [section_line(title), "", *texts]
        if at and not (has_heading and follows_entry) and self.lines[at - 1].strip():
            texts.insert(0, "")
        newline = self.newline
        head = self.lines[:at]
        if head and head[-1][-1] not in "\r\n":
            head[-1] += newline
        edited = self.with_lines(head + [text + newline for text in texts] + self.lines[at:])
        if _meanings(edited.facts) != _meanings([*before, *added, *self.facts[len(before) :]]):
            raise WriteError(t("store.unsafe_edit"))
        return edited

    def put_back(self, entries: Sequence[Removed]) -> "Document":
        """Each at its old line, else at its old place among the entries, else at the end of its section.

        They are in the order of their places. Raises WriteError.
        """
        for lines in self._ways_back(entries):
            if edited := self._with_returned(entries, lines):
                return edited
        if len(entries) == 1:
            return self.add([entries[0].source], entries[0].section)
        half = len(entries) // 2  # each try parses the file, so one that does not fit must not cost all a try
        return self.put_back(entries[:half]).put_back(entries[half:])

    def _ways_back(self, entries: Sequence[Removed]) -> Iterator[list[int]]:
        """The lines at which the entries might start, once they are all in."""
        if all(0 <= entry.place - earlier <= len(self.facts) for earlier, entry in enumerate(entries)):
            yield [entry.line for entry in entries]
            for prefer_next in (False, True):
                lines, added = [], 0
                for earlier, entry in enumerate(entries):
                    lines.append(added + self._line_at(entry.place - earlier, entry.section, prefer_next))
                    added += len(split_lines(entry.source))
                yield lines

    def _line_at(self, place: int, section: str | None, prefer_next: bool) -> int:
        """Right after the entry before this place, or at the next one: whichever is in the section."""
        beside = [(x.end, x.section) for x in self.facts[max(place - 1, 0) : place]]
        beside += [(x.start, x.section) for x in self.facts[place : place + 1]]
        fitting = [line for line, its_section in beside if its_section == section] or [self.end]
        return fitting[-1] if prefer_next else fitting[0]

    def _with_returned(self, entries: Sequence[Removed], starts: Sequence[int]) -> "Document | None":
        """None if that does not give each its old place and section."""
        lines: list[str] = []
        wanted: list[Fact] = []
        rest, others = deque(self.lines), iter(self.facts)
        for entry, start in zip(entries, starts, strict=True):
            while rest and len(lines) < start:
                lines.append(rest.popleft())
            if rest and rest[0].strip(" \t\r\n>-+*0123456789.)") == "<!":
                rest.popleft()  # the empty bullet that held its place
            if lines and lines[-1][-1] not in "\r\n":
                lines[-1] += self.newline
            lines += split_lines(entry.source + self.newline)
            wanted += [*islice(others, max(entry.place - len(wanted), 0)), fact_in(entry.source)]
        edited = self.with_lines([*lines, *rest])
        fits = _meanings(edited.facts) == _meanings([*wanted, *others])
        return edited if fits and all(edited.facts[x.place].section == x.section for x in entries) else None

    def section_ends(self) -> dict[str | None, int]:
        """For each section, and None for what is above them all, the line after its last one with text."""
        headings = list(dropwhile(lambda heading: heading.level != 2, self.headings))
        names = [None, *(heading.text if heading.level == 2 else "" for heading in headings)]
        ends: dict[str | None, int] = {}
        for name, end in zip(names, [*(heading.line for heading in headings), self.end], strict=True):
            while end and not self.lines[end - 1].strip():
                end -= 1
            ends.setdefault(name, end)
        return ends

    @property
    def newline(self) -> str:
        first = self.lines[0] if self.lines else ""
        return first[len(first.rstrip("\r\n")) :] or "\n"

    def with_lines(self, lines: Iterable[str]) -> "Document":
        return Document(BOM * self.text.startswith(BOM) + "".join(lines))


def section_line(name: str) -> str:
    return f"## {name} ##" if name.endswith("#") else f"## {name}"


def new_document(kind: str) -> Document:
    """An empty `project`, `user` or `archive` file in the current language."""
    sections = () if kind == "archive" else STANDARD_SECTIONS
    note = t("files.archive_note" if kind == "archive" else "files.memory_note")
    parts = [f"# {t(f'files.{kind}_title')}", note, *(f"## {t(f'files.{name}')}" for name in sections)]
    return Document("\n\n".join(parts) + "\n")


def fact_in(source: str) -> Fact:
    """The entry that a source text, such as the journal's `text` or `was`, holds."""
    lines = split_lines(source.lstrip(" \t>"))
    # The marker of an item whose text starts on the next line is not part of its source.
    facts = outline(lines).facts or outline(["- " + "".join(lines[:1]), *lines[1:]]).facts
    return facts[0] if facts else Fact(" ".join(source.split()))


def unfinished_moves(memory: Document, archive: Document) -> list[Fact]:
    """Archived entries that a crash left in MEMORY.md too, where they count."""
    if not archive.facts:
        return []
    current = {(fact.id, fact.topic, fact.content) for fact in memory.facts if fact.id}
    return [fact for fact in archive.facts if (fact.id, fact.topic, fact.content) in current]


def still_archived(memory: Document, archive: Document) -> list[Fact]:
    moved = set(unfinished_moves(memory, archive))
    return [fact for fact in archive.facts if fact not in moved]


def _has_children(fact: Fact, lines: list[str]) -> bool:
    following = next((lines[at] for at in range(fact.end, len(lines)) if lines[at].strip()), "")
    return following.expandtabs(4).startswith(" " * len(fact.prefix.expandtabs(4)))


def _meanings(facts: Iterable[Fact]) -> list[tuple[object, ...]]:
    """Entries without their places: section, lines and prefix."""
    return [(*fact[:4], *fact[8:]) for fact in facts]


def _freeze_unmerged(facts: list[Fact]) -> list[Fact]:
    """Between conflict markers, entries that differ on one topic are nobody's decision yet."""
    versions: dict[str, set[str]] = {}
    for fact in facts:
        if fact.unmerged and (key := topic_key(fact.topic)):
            versions.setdefault(key, set()).add(fact.content)
    return [
        fact._replace(pending=True)
        if fact.unmerged and len(versions.get(topic_key(fact.topic), ())) > 1
        else fact
        for fact in facts
    ]
