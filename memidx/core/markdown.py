"""Finds the list items and headings of a Markdown file, following CommonMark's block rules.

A general parser is some thirty times slower and knows neither of the two exceptions made here: a bullet
that ends in an `id:` comment is taken literally, and git's conflict markers are not Markdown.
"""

import re
from typing import NamedTuple

from memidx.core.fact import Fact, has_id, parse_fact

_AS_SAVED = re.compile(
    r"- ([^\s\[].*) <!-- id:(m[0-9]+) topic:((?!null )[^\s<>]+) at:([0-9]{4}-[0-9]{2}-[0-9]{2}) -->"
).fullmatch
# The rest are compiled on first use: most files never need them.
_MARKER = r"([-+*]|[0-9]{1,9}[.)])(?: +|$)"
_ANY_MARKER = r"(?:[-+*]|[0-9]{1,9}[.)])\s+"  # also before a no-break or full-width space
_ATX = r"(#{1,6})(?: |$)"
_FENCE = r"`{3,}(?=[^`]*$)|~{3,}"
_RULE = r"([-*_])(?: *\1){2,} *$"
_UNDERLINE = r"(?:=+|-+) *$"
_GIT_MARKER = r"(<{7}|\|{7}|={7}|>{7})(?: |$)"
_BLOCK_TAGS = (
    "address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd|details|dialog|dir|"
    "div|dl|dt|fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head|header|hr|html|iframe|"
    "legend|li|link|main|menu|menuitem|nav|noframes|ol|optgroup|option|p|param|search|section|summary|"
    "table|tbody|td|tfoot|th|thead|title|tr|track|ul"
)
_LONE_TAG = (
    r"""<[a-z][a-z0-9-]*+(?: +[a-z_:][\w.:-]*+(?: *= *(?:[^ "'=<>`]++|'[^']*'|"[^"]*"))?)*+ */?> *$"""
    r"|</[a-z][a-z0-9-]* *> *$"
)
_BLANK_LINE = r"^ *$"
_COMMENT_END = "-->"
_HTML_BLOCKS = (  # how each kind starts and ends
    ("<!--", _COMMENT_END),
    (r"<(?:script|pre|style|textarea)(?:[ >]|$)", r"</(?:script|pre|style|textarea)>"),
    (r"<\?", r"\?>"),
    (r"<!\[CDATA\[", r"\]\]>"),
    ("<![a-z]", ">"),
    (rf"</?(?:{_BLOCK_TAGS})(?: |/?>|$)", _BLANK_LINE),
    (_LONE_TAG, _BLANK_LINE),
)
_PLAIN = Fact("")[Fact._fields.index("prefix") :]
_QUOTE = 0  # among the open containers; any other number is the width of a list item
_MAX_DEPTH = 100  # deeper markers are text, which keeps the time linear


class Heading(NamedTuple):
    level: int
    text: str
    line: int


class Outline(NamedTuple):
    facts: list[Fact]
    headings: list[Heading]  # those of levels 1 and 2 that are in no list or quote
    unmerged: list[list[int]]  # for each git conflict, the lines of its markers
    unclosed: int | None  # the line of a fence or comment that runs to the end of the file


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `splitlines`, only CR and LF end one, as in CommonMark."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text) if "\r" in text else _split_at_lf(text)


def _split_at_lf(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + [rest] * bool(rest)


def front_matter_end(lines: list[str]) -> int:
    """The index after a leading block of YAML, or 0. A file that merely opens with a rule has none."""
    if len(lines) > 1 and lines[0].rstrip() == "---":
        for number in range(1, len(lines)):
            if lines[number].rstrip() in ("---", "..."):
                keyed = any(re.match(r"[\w\"'][^:]*:(?:\s|$)", line) for line in lines[1:number])
                return number + 1 if keyed and not any(map(has_id, lines[1:number])) else 0
    return 0


def outline(lines: list[str]) -> Outline:
    """Never fails: what is not an entry or a heading is passed over."""
    scanner = _Scanner()
    start, feed = front_matter_end(lines), scanner.feed
    for number, line in enumerate(map(str.rstrip, lines[start:]), start):
        feed(number, line)
    scanner.close_paragraph()
    still_open = (scanner.fence or scanner.html_end not in (None, _BLANK_LINE)) and not scanner.containers
    return Outline(
        scanner.facts, scanner.headings, scanner.unmerged, scanner.opened_at if still_open else None
    )


class _Scanner:
    def __init__(self) -> None:
        self.facts: list[Fact] = []
        self.headings: list[Heading] = []
        self.unmerged: list[list[int]] = []
        self.in_conflict = False
        self.section: str | None = None
        self.containers: list[int] = []
        self.item_is_empty = False  # the innermost list item has no block yet
        self.paragraph: list[str] = []
        self.prefix: str | None = None  # set when the open paragraph starts a list item
        self.opened_at = 0
        self.fence = ""
        self.html_end: str | None = None

    def feed(self, number: int, line: str) -> None:
        saved = _AS_SAVED(line)
        if saved and not (self.fence or self.html_end or self.in_conflict):
            if self.paragraph:
                self.close_paragraph()
            content, entry_id, topic, at = saved.groups()
            if "  " in content or content[-1] == " " or not content.isprintable():
                content = " ".join(content.split())
            fields = content, entry_id, topic, at, self.section, number, number + 1
            self.facts.append(tuple.__new__(Fact, fields + _PLAIN))  # its constructor takes twice as long
            self.containers = [2]
            self.item_is_empty = False
        elif not self.git_marker(number, line):
            self.scan(number, line)

    def git_marker(self, number: int, line: str) -> bool:
        if not (self.in_conflict or line.startswith("<<<<<<<")) or (self.fence and not self.in_conflict):
            return False
        marker = re.match(_GIT_MARKER, line)
        if marker:
            self.close(0)
            if not self.in_conflict:
                self.unmerged.append([])
            self.unmerged[-1].append(number)
            self.in_conflict = marker[1][0] != ">"
        return bool(marker)

    def scan(self, number: int, source: str) -> None:
        line = source.expandtabs(4)
        rest, depth = self.enter_containers(line)
        all_open = depth == len(self.containers)
        if all_open and self.continues_raw_block(rest):
            return
        while text := rest.lstrip(" "):
            indent = len(rest) - len(text)
            marker = re.match(_ANY_MARKER, text) if depth < _MAX_DEPTH else None
            if marker and has_id(text):
                self.close(depth)
                self.open_item(indent + marker.end())
                self.open_paragraph(number, source, text[marker.end() :])
                self.close_paragraph()
                return
            marker = re.match(_MARKER, text) if depth < _MAX_DEPTH else None
            if self.prefix is not None and self.is_wrapped_metadata(text):
                break
            if indent >= 4:
                if self.paragraph:
                    break
                self.start_block(depth)
                return
            if text[0] == ">" and depth < _MAX_DEPTH:
                self.start_block(depth)
                self.containers.append(_QUOTE)
                rest = text[1:].removeprefix(" ")
            elif self.starts_leaf(number, text, depth, all_open):
                return
            elif marker and not (self.paragraph and all_open and _cannot_interrupt(marker)):
                self.close(depth)
                gap = marker.end() - marker.end(1)
                width = marker.end() if 1 <= gap <= 4 else marker.end(1) + 1
                self.open_item(indent + width)
                rest = text[width:]
            else:
                break
            depth += 1
        if not text:
            self.close(depth)
        elif self.paragraph:
            self.paragraph.append(text)
            if self.prefix is not None and text.endswith("-->") and has_id(" ".join(self.paragraph[-8:])):
                self.close_paragraph()
        else:
            self.close(depth)
            self.open_paragraph(number, source, text)

    def enter_containers(self, line: str) -> tuple[str, int]:
        """What is left of the line inside the open quotes and items that it continues, and how many."""
        for depth, width in enumerate(self.containers):
            text = line.lstrip(" ")
            indent = len(line) - len(text)
            if width == _QUOTE and indent < 4 and text.startswith(">"):
                line = text[1:].removeprefix(" ")
            elif width != _QUOTE and (
                indent >= width if text else not (self.item_is_empty and depth == len(self.containers) - 1)
            ):
                line = line[width:]
            else:
                return line, depth
        return line, len(self.containers)

    def continues_raw_block(self, rest: str) -> bool:
        if self.fence:
            if re.match(rf" {{0,3}}{self.fence}+ *$", rest):
                self.fence = ""
            return True
        if self.html_end is None:
            return False
        if self.html_end != _COMMENT_END and re.match(_MARKER, rest.lstrip(" ")) and has_id(rest):
            self.html_end = None
            return False
        if re.search(self.html_end, rest, re.IGNORECASE):
            self.html_end = None
        return True

    def is_wrapped_metadata(self, text: str) -> bool:
        """A formatter that wraps prose can push an entry's comment onto a line of its own."""
        return text.startswith("<!--") and bool(has_id(text) or re.fullmatch(r"<!--(?: id:[^>]*)?", text))

    def starts_leaf(self, number: int, text: str, depth: int, all_open: bool) -> bool:
        """Takes the line if it is a heading, a rule, or the start of fenced code or HTML."""
        first = text[0]
        if first in "=-" and self.paragraph and all_open and re.match(_UNDERLINE, text):
            title, self.prefix = " ".join(self.paragraph), None
            self.start_block(depth)
            self.add_heading(1 if first == "=" else 2, title, self.opened_at)
        elif first == "#" and (atx := re.match(_ATX, text)):
            self.start_block(depth)
            title = text[atx.end(1) :]
            unclosed = title.rstrip("#")
            self.add_heading(len(atx[1]), unclosed if unclosed.endswith(" ") else title, number)
        elif first in "-*_" and re.match(_RULE, text):
            self.start_block(depth)
        elif first in "`~" and (fence := re.match(_FENCE, text)):
            self.start_block(depth)
            self.fence, self.opened_at = fence[0], number
        elif first == "<" and (end := self.html_block_end(text)):
            self.start_block(depth)
            self.html_end = None if re.search(end, text, re.IGNORECASE) else end
            self.opened_at = number
        else:
            return False
        return True

    def html_block_end(self, text: str) -> str | None:
        kinds = _HTML_BLOCKS[:-1] if self.paragraph else _HTML_BLOCKS
        return next((end for start, end in kinds if re.match(start, text, re.IGNORECASE)), None)

    def add_heading(self, level: int, title: str, number: int) -> None:
        if level <= 2 and not self.containers:
            self.headings.append(Heading(level, " ".join(title.split()), number))
            if level == 2:
                self.section = self.headings[-1].text or None

    def open_item(self, width: int) -> None:
        self.containers.append(width)
        self.item_is_empty = True

    def open_paragraph(self, number: int, source: str, text: str) -> None:
        self.paragraph, self.opened_at = [text], number
        self.prefix = _prefix_before(source, text) if self.item_is_empty else None
        self.item_is_empty = False

    def start_block(self, depth: int) -> None:
        self.close(depth)
        self.item_is_empty = False

    def close(self, depth: int) -> None:
        """Ends the open block, and every container deeper than `depth`."""
        self.close_paragraph()
        self.fence, self.html_end = "", None
        if depth < len(self.containers):
            del self.containers[depth:]
            self.item_is_empty = False

    def close_paragraph(self) -> None:
        if self.paragraph and self.prefix is not None:
            self.facts.append(
                parse_fact(" ".join(self.paragraph))._replace(
                    section=self.section,
                    start=self.opened_at,
                    end=self.opened_at + len(self.paragraph),
                    prefix=self.prefix,
                    unmerged=self.in_conflict,
                )
            )
        self.paragraph, self.prefix = [], None


def _cannot_interrupt(marker: re.Match[str]) -> bool:
    """Inside a paragraph, only a non-empty bullet or a list that counts from 1 starts an item."""
    return marker.end() == len(marker.string) or (marker[1][0].isdigit() and int(marker[1][:-1]) != 1)


def _prefix_before(source: str, text: str) -> str:
    """The start of the source line, tabs intact, up to where `text` begins in its expanded form."""
    if "\t" not in source:
        return source[: len(source) - len(text)]
    column, target = 0, len(source.expandtabs(4)) - len(text)
    for index, char in enumerate(source):
        if column >= target:
            return source[:index]
        column += 4 - column % 4 if char == "\t" else 1
    return source
