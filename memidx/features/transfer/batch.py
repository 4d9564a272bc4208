"""Adding entries to many sections of a memory file at once. `Document.add` reads it again for each."""

from memidx.core.document import Document, section_line
from memidx.core.fact import Fact, format_fact
from memidx.core.text import normalize_text
from memidx.errors import WriteError
from memidx.texts import t


class Batch:
    """Entries on their way into a document. `size` is exactly what it will have with them."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._newline = document.newline
        self._lacks_last_newline = bool(document.lines) and document.lines[-1][-1] not in "\r\n"
        self._after_entry = {fact.end for fact in document.facts}
        self._ends = document.section_ends()
        self._new_titles: dict[str, str] = {}  # by normalized name
        self._lines: dict[str | None, list[str]] = {}
        self._facts: dict[str | None, list[Fact]] = {}
        self.size = document.size
        if self._lacks_last_newline:
            self.size += len(self._newline)

    def section_title(self, section: str | None) -> str | None:
        """Return the file's title for a section. A new section keeps the spelling that is met first."""
        if not section:
            return section
        title = self._document.section_named(section)
        if title in self._ends:
            return title
        return self._new_titles.setdefault(normalize_text(section), section)

    def bytes_for(self, fact: Fact) -> int:
        """Return how many bytes the entry would add, with its section's heading if that is new."""
        return sum(len(line.encode()) + len(self._newline) for line in self._lines_for(fact))

    def add(self, fact: Fact) -> None:
        """Queue the entry for the end of its section. With no section, it goes above the first one."""
        self.size += self.bytes_for(fact)
        lines = self._lines_for(fact)
        self._lines.setdefault(fact.section, []).extend(lines)
        self._facts.setdefault(fact.section, []).append(fact)

    def to_document(self) -> Document:
        """Return the document with all the entries. Raises WriteError if it would not read back."""
        lines = self._document.lines.copy()
        if self._lacks_last_newline:
            lines[-1] += self._newline
        inserted: list[list[str]] = [[] for _ in range(len(lines) + 1)]
        expected_at: list[list[Fact]] = [[] for _ in inserted]
        for section in sorted(self._lines, key=lambda name: name not in self._ends):
            at = self._ends.get(section, self._document.end)
            inserted[at] += (line + self._newline for line in self._lines[section])
            expected_at[at] += self._facts[section]
        for fact in self._document.facts:
            expected_at[fact.start].append(fact)
        expected = [fact for facts in expected_at for fact in facts]
        edited = self._document.with_lines(
            "".join(new) + old for new, old in zip(inserted, [*lines, ""], strict=True)
        )
        in_their_sections = [fact.section for fact in edited.facts] == [fact.section for fact in expected]
        if not (edited.holds_exactly(expected) and in_their_sections):
            raise WriteError(t("store.unsafe_edit"))
        return edited

    def _lines_for(self, fact: Fact) -> list[str]:
        """Return the entry's line, after the blank lines and heading that it needs."""
        line, section = format_fact(fact), fact.section
        if section in self._lines or self._ends.get(section) in self._after_entry:
            return [line]
        if section is None or section in self._ends:
            return ["", line]
        return ["", section_line(section), "", line]
