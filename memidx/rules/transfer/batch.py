"""Adding entries to many sections of a memory file at once. `Document.add` reads it again for each."""

from collections import Counter
from collections.abc import Iterable, Sequence

from memidx.errors import WriteError
from memidx.rules.document import BOM, STANDARD_SECTIONS, Document
from memidx.rules.folding import loosen
from memidx.rules.item import Item, format_item
from memidx.rules.markdown import outline
from memidx.texts import LANGUAGES, catalogue, t


class Batch:
    """Entries on their way into a document. `size` is exactly what it will have with them."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._newline = "\r\n" if "\r\n" in document.text else "\n"
        self._unended = bool(document.lines) and document.lines[-1][-1] not in "\r\n"
        self._after_entry = {item.end for item in document.items}
        self._ends = _section_ends(document)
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
        last = _writable_end(self._document)
        for section in sorted(self._lines, key=lambda name: name not in self._ends):
            inserted[self._ends.get(section, last)] += (x + self._newline for x in self._lines[section])
        text = "".join("".join(new) + old for new, old in zip(inserted, [*lines, ""], strict=True))
        edited = Document(BOM * self._document.text.startswith(BOM) + text)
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


def section_line(name: str) -> str:
    return f"## {name} ##" if name.endswith("#") else f"## {name}"


def _writable_end(document: Document) -> int:
    unclosed = outline(document.lines).unclosed
    return len(document.lines) if unclosed is None else unclosed


def _section_ends(document: Document) -> dict[str | None, int]:
    """For each section, and None for what is above them all, the line after its last one with text."""
    first = next((at for at, x in enumerate(document.headings) if x.level == 2), len(document.headings))
    headings = document.headings[first:]
    names = [None, *(x.text if x.level == 2 else "" for x in headings)]
    ends: dict[str | None, int] = {}
    for name, end in zip(names, [*(x.line for x in headings), _writable_end(document)], strict=True):
        while end and not document.lines[end - 1].strip():
            end -= 1
        ends.setdefault(name, end)
    return ends


def _meanings(items: Sequence[Item]) -> Iterable[Item]:
    return Counter(item._replace(start=0, end=0, prefix="") for item in items)
