"""A memory file's text and its entries, with edits that change one entry's bytes and no others."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import dropwhile, islice
from typing import NamedTuple

from memidx.core.fact import Fact, format_fact, handle_of
from memidx.core.markdown import outline, split_lines
from memidx.core.text import normalize_text, topic_key, with_bom_of, without_bom
from memidx.errors import WriteError
from memidx.texts import LANGUAGES, catalogue, t

STANDARD_SECTIONS = ("conventions", "decisions", "pitfalls")


class RemovedEntry(NamedTuple):
    """An entry that was taken out of a file: its source text, and where it stood."""

    source: str
    section: str | None
    line: int
    place: int  # how many entries were above it; -1 if that is not known


class Document:
    """A parsed memory file. An edit returns a new one, after checking that it reads back as intended."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self.lines = split_lines(without_bom(text))
        self.facts, self.headings, self.unmerged, unclosed, self.subheadings = outline(self.lines)
        self.end = len(self.lines) if unclosed is None else unclosed  # an unclosed block takes no entries
        if self.unmerged:
            self.facts = _freeze_unmerged(self.facts)
        self.facts = _with_aliases(self.facts)

    @cached_property
    def size(self) -> int:
        """Return the file's size in bytes."""
        return len(self.text.encode())

    @cached_property
    def disputed(self) -> frozenset[str]:
        """Return the ids of the entries that a pending entry contests."""
        return frozenset(other for fact in self.facts if fact.pending for other in fact.conflict_with)

    def source(self, fact: Fact) -> str:
        """Return the entry as it stands in the file, without its last line end."""
        return "".join(self.lines[fact.start : fact.end]).rstrip("\r\n")

    def named(self, handle: str) -> list[Fact]:
        """Return the entries that have this id or handle. An entry with an id answers to its checksum too."""
        names = (handle, handle.lower())
        found = [fact for fact in self.facts if fact.handle in names or fact.alias in names]
        if found or not handle.lower().startswith("h"):
            return found
        return [fact for fact in self.facts if handle_of(fact.topic, fact.content) in names]

    def section_named(self, name: str | None) -> str:
        """Return this file's title for a section named in any case or language, or else the name itself.

        None asks for the section of unsorted entries.
        """
        name = name or t("files.unsorted")
        if name in self._section_titles:
            return name
        return self._section_titles_by_spelling.get(normalize_text(name), name)

    @cached_property
    def _section_titles(self) -> dict[str, str]:
        """Map each section's title, in file order, to its normalized form."""
        return {heading.text: normalize_text(heading.text) for heading in self.headings if heading.level == 2}

    @cached_property
    def _section_titles_by_spelling(self) -> dict[str, str]:
        """Map normalized names to titles. A standard section also answers to its translations."""
        titles: dict[str, str] = {}
        for title, spelling in self._section_titles.items():
            titles.setdefault(spelling, title)
        for key in (*STANDARD_SECTIONS, "unsorted"):
            translations = [normalize_text(catalogue("files", language)[key]) for language in LANGUAGES]
            if present := [title for spelling, title in titles.items() if spelling in translations]:
                for translation in translations:
                    titles.setdefault(translation, present[0])
        return titles

    def holds_exactly(self, expected: Iterable[Fact]) -> bool:
        """Tell whether the entries are these, in this order: the check that every edit must pass."""
        found = [(fact.meaning, fact.unmerged) for fact in self.facts]
        return found == [(fact.meaning, fact.unmerged) for fact in expected]

    def replace(self, changes: Mapping[Fact, Fact | str | None]) -> "Document":
        """Return the document with each given entry rewritten, set to a source text, or (None) removed.

        Raises WriteError if the result would not read back as intended.
        """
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
            if edited.holds_exactly(wanted):
                return edited
        raise WriteError(t("store.unsafe_edit"))

    def add(self, new: Sequence[Fact | str], section: str | None) -> "Document":
        """Return the document with entries, or their source texts, added at the end of a section.

        Raises WriteError if the result would not read back as intended.
        """
        if not new:
            return self
        title = self.section_named(section)
        texts = [x if isinstance(x, str) else x._replace(prefix="- ") for x in new]
        ends = self.section_ends()
        if title in ends:
            return self.insert(texts, ends[title])
        return self.insert(texts, self.end, heading=section_line(title))

    def insert(self, new: Sequence[Fact | str], at: int, replacing: int = 0, heading: str = "") -> "Document":
        """Return the document with entries, or their source texts, at a line, in place of `replacing` lines.

        They go under a new `heading`, if one is given. Raises WriteError if they would not read back.
        """
        before = [fact for fact in self.facts if fact.start < at]
        after = self.facts[len(before) :]
        joins_list = replacing or (before and before[-1].end == at) or (after and after[0].start == at)
        added = [fact_in(x) if isinstance(x, str) else x for x in new]
        texts = [x if isinstance(x, str) else format_fact(x) for x in new]
        if heading:
            texts = [heading, "", *texts]
        if at and (heading or not joins_list) and self.lines[at - 1].strip():
            texts.insert(0, "")
        newline = self.newline
        head = self.lines[:at]
        if head and head[-1][-1] not in "\r\n":
            head[-1] += newline
        edited = self.with_lines(head + [text + newline for text in texts] + self.lines[at + replacing :])
        if not edited.holds_exactly([*before, *added, *after]):
            raise WriteError(t("store.unsafe_edit"))
        return edited

    def put_back(self, entries: Sequence[RemovedEntry]) -> "Document":
        """Return the document with removed entries restored. Give them in the order in which they stood.

        Each goes to its old line, else to its old place among the entries, else to the end of its section.
        Raises WriteError.
        """
        for lines in self._candidate_starts(entries):
            if edited := self._with_inserted(entries, lines):
                return edited
        if len(entries) == 1:
            return self.add([entries[0].source], entries[0].section)
        half = len(entries) // 2  # each try parses the file, so one that does not fit must not cost all a try
        return self.put_back(entries[:half]).put_back(entries[half:])

    def _candidate_starts(self, entries: Sequence[RemovedEntry]) -> Iterator[list[int]]:
        """Yield, best first, lists of the lines at which the entries might start once they are all in."""
        if all(0 <= entry.place - earlier <= len(self.facts) for earlier, entry in enumerate(entries)):
            yield [entry.line for entry in entries]
            for prefer_next in (False, True):
                lines, added = [], 0
                for earlier, entry in enumerate(entries):
                    lines.append(added + self._line_at(entry.place - earlier, entry.section, prefer_next))
                    added += len(split_lines(entry.source))
                yield lines

    def _line_at(self, place: int, section: str | None, prefer_next: bool) -> int:
        """Return the line after the entry before this place, or that of the next, if in the section."""
        previous, following = self.facts[max(place - 1, 0) : place], self.facts[place : place + 1]
        fitting = [fact.end for fact in previous if fact.section == section]
        fitting += [fact.start for fact in following if fact.section == section]
        if not fitting:
            return self.end
        return fitting[-1] if prefer_next else fitting[0]

    def _with_inserted(self, entries: Sequence[RemovedEntry], starts: Sequence[int]) -> "Document | None":
        """Insert the entries at these lines. Return None unless each gets its old place and section."""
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
        fits = edited.holds_exactly([*wanted, *others])
        return edited if fits and all(edited.facts[x.place].section == x.section for x in entries) else None

    def section_ends(self) -> dict[str | None, int]:
        """Map each section's title to the line after its last text. None stands for what is above all."""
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
        """Return the line end that the file uses, judged by its first line."""
        first = self.lines[0] if self.lines else ""
        return first[len(first.rstrip("\r\n")) :] or "\n"

    def with_lines(self, lines: Iterable[str]) -> "Document":
        """Return a document of these lines, with a byte order mark if this one has one."""
        return Document(with_bom_of(self.text, "".join(lines)))


def is_section(title: str | None, standard: str) -> bool:
    """Tell whether a title is, in any language, the standard section with this key, such as `pitfalls`."""
    spellings = (normalize_text(catalogue("files", language)[standard]) for language in LANGUAGES)
    return normalize_text(title or "") in spellings


def section_line(name: str) -> str:
    """Return the heading that starts a section, written so that a `#` at the name's end is kept."""
    return f"## {name} ##" if name.endswith("#") else f"## {name}"


def new_document(kind: str) -> Document:
    """Return an empty `project`, `user` or `archive` file in the current language."""
    sections = () if kind == "archive" else STANDARD_SECTIONS
    note = t("files.archive_note" if kind == "archive" else "files.memory_note")
    parts = [f"# {t(f'files.{kind}_title')}", note, *(f"## {t(f'files.{name}')}" for name in sections)]
    return Document("\n\n".join(parts) + "\n")


def fact_in(source: str) -> Fact:
    """Parse the entry in a source text, such as the journal's `text` or `was`."""
    lines = split_lines(source.lstrip(" \t>"))
    # The marker of an item whose text starts on the next line is not part of its source.
    facts = outline(lines).facts or outline(["- " + "".join(lines[:1]), *lines[1:]]).facts
    return facts[0] if facts else Fact(" ".join(source.split()))


def unfinished_moves(memory: Document, archive: Document) -> list[Fact]:
    """Return the archived entries that a crash left in MEMORY.md too, where they still count."""
    if not archive.facts:
        return []
    current = {fact.identity for fact in memory.facts if fact.id}
    return [fact for fact in archive.facts if fact.identity in current]


def still_archived(memory: Document, archive: Document) -> list[Fact]:
    """Return the archive's entries, less those that are in MEMORY.md too."""
    moved = set(unfinished_moves(memory, archive))
    return [fact for fact in archive.facts if fact not in moved]


def facts_in_use(memory: Document, archive: Document) -> list[Fact]:
    """Return MEMORY.md's entries, and then those that are in the archive only because it was full."""
    return [*memory.facts, *(x for x in still_archived(memory, archive) if x.is_overflow_in_use)]


def _has_children(fact: Fact, lines: list[str]) -> bool:
    """Tell whether the next line with text is indented under the entry."""
    following = next((lines[at] for at in range(fact.end, len(lines)) if lines[at].strip()), "")
    return following.expandtabs(4).startswith(" " * len(fact.prefix.expandtabs(4)))


def _with_aliases(facts: list[Fact]) -> list[Fact]:
    """Give an alias to each entry whose handle is another's too.

    That is its checksum. Where that is shared as well, the alias also depends on its place among those and
    on their number, so that once one has changed, an old alias names nothing and never the wrong entry.
    """
    handles = [fact.id or fact.handle for fact in facts]
    if len(set(handles)) == len(handles):
        return facts
    counts = Counter(handles)
    sharing: dict[str, list[int]] = {}
    for at, fact in enumerate(facts):
        if counts[handles[at]] > 1:
            sharing.setdefault(handle_of(fact.topic, fact.content), []).append(at)
    named = facts.copy()
    for checksum, places in sharing.items():
        for number, at in enumerate(places, 1):
            is_alone = len(places) == 1 and checksum not in counts
            alias = checksum if is_alone else handle_of(None, f"{checksum} {number} of {len(places)}")
            named[at] = facts[at]._replace(alias=alias)
    return named


def _freeze_unmerged(facts: list[Fact]) -> list[Fact]:
    """Mark as pending the entries between git's conflict markers that differ on one topic."""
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
