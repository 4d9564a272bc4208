"""Adding entries to many sections of a memory file at once. `Document.add` reads it again for each."""

from collections import Counter
from collections.abc import Iterable, Sequence

from memidx.core.document import STANDARD_SECTIONS, Document, section_line
from memidx.core.fact import Fact, format_fact
from memidx.core.text import normalize_text
from memidx.errors import WriteError
from memidx.texts import LANGUAGES, catalogue, t


class Batch:
    """Entries on their way into a document. `size` is exactly what it will have with them."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._newline = document.newline
        self._unended = bool(document.lines) and document.lines[-1][-1] not in "\r\n"
        self._after_entry = {fact.end for fact in document.facts}
        self._ends = document.section_ends()
        self._names = {normalize_text(name): name for name in reversed(self._ends) if name}
        for key in (*STANDARD_SECTIONS, "unsorted"):
            for name in (catalogue("files", language)[key] for language in LANGUAGES):
                if (own := document.section_named(name)) in self._ends:
                    self._names.setdefault(normalize_text(name), own)
        self._lines: dict[str | None, list[str]] = {}
        self._items: list[Fact] = []
        self.size = document.size + len(self._newline) * self._unended

    def spelling(self, section: str | None) -> str | None:
        """The file's own name for a section."""
        return (
            section
            if not section or section in self._ends
            else self._names.setdefault(normalize_text(section), section)
        )

    def cost(self, fact: Fact) -> int:
        """The bytes that it would add. With no section, an entry goes above the first one."""
        return sum(len(line.encode()) + len(self._newline) for line in self._lines_for(fact))

    def add(self, fact: Fact) -> None:
        self.size += self.cost(fact)
        lines = self._lines_for(fact)
        self._lines.setdefault(fact.section, []).extend(lines)
        self._items.append(fact)

    def result(self) -> Document:
        """The document with them all. Raises WriteError if it would not read back as intended."""
        lines = self._document.lines.copy()
        if self._unended:
            lines[-1] += self._newline
        inserted: list[list[str]] = [[] for _ in range(len(lines) + 1)]
        last = self._document.end
        for section in sorted(self._lines, key=lambda name: name not in self._ends):
            inserted[self._ends.get(section, last)] += (x + self._newline for x in self._lines[section])
        edited = self._document.with_lines(
            "".join(new) + old for new, old in zip(inserted, [*lines, ""], strict=True)
        )
        if _meanings(edited.facts) != _meanings([*self._document.facts, *self._items]):
            raise WriteError(t("store.unsafe_edit"))
        return edited

    def _lines_for(self, fact: Fact) -> list[str]:
        line, section = format_fact(fact), fact.section
        if section in self._lines or self._ends.get(section) in self._after_entry:
            return [line]
        if section is None or section in self._ends:
            return ["", line]
        return ["", section_line(section), "", line]


def _meanings(facts: Sequence[Fact]) -> Iterable[Fact]:
    return Counter(fact._replace(start=0, end=0, prefix="") for fact in facts)
