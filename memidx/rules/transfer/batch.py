"""Adding entries to many sections of a memory file at once. `Document.add` reads it again for each."""

from collections import Counter
from collections.abc import Iterable, Sequence

from memidx.errors import WriteError
from memidx.rules.document import STANDARD_SECTIONS, Document, section_line
from memidx.rules.folding import loosen
from memidx.rules.item import Item, format_item
from memidx.texts import LANGUAGES, catalogue, t


class Batch:
    """Entries on their way into a document. `size` is exactly what it will have with them."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._newline = document.newline
        self._unended = bool(document.lines) and document.lines[-1][-1] not in "\r\n"
        self._after_entry = {item.end for item in document.items}
        self._ends = document.section_ends()
        self._names = {loosen(name): name for name in reversed(self._ends) if name}
        for key in (*STANDARD_SECTIONS, "unsorted"):
            for name in (catalogue("files", language)[key] for language in LANGUAGES):
                if (own := document.section_named(name)) in self._ends:
                    self._names.setdefault(loosen(name), own)
        self._lines: dict[str | None, list[str]] = {}
        self._items: list[Item] = []
        self.size = document.size + len(self._newline) * self._unended

    def spelling(self, section: str | None) -> str | None:
        """The file's own name for a section."""
        return (
            section
            if not section or section in self._ends
            else self._names.setdefault(loosen(section), section)
        )

    def cost(self, item: Item) -> int:
        """The bytes that it would add. With no section, an entry goes above the first one."""
        return sum(len(line.encode()) + len(self._newline) for line in self._lines_for(item))

    def add(self, item: Item) -> None:
        self.size += self.cost(item)
        lines = self._lines_for(item)
        self._lines.setdefault(item.section, []).extend(lines)
        self._items.append(item)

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
        if _meanings(edited.items) != _meanings([*self._document.items, *self._items]):
            raise WriteError(t("store.unsafe_edit"))
        return edited

    def _lines_for(self, item: Item) -> list[str]:
        line, section = format_item(item), item.section
        if section in self._lines or self._ends.get(section) in self._after_entry:
            return [line]
        if section is None or section in self._ends:
            return ["", line]
        return ["", section_line(section), "", line]


def _meanings(items: Sequence[Item]) -> Iterable[Item]:
    return Counter(item._replace(start=0, end=0, prefix="") for item in items)
