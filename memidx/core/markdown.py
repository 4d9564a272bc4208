"""Finding the list items and headings of a Markdown file, following CommonMark's block rules.

A general parser is some thirty times slower and knows none of the exceptions made here: a bullet that ends in
an `id:` comment is taken literally, any kind of space may follow a marker, and git's conflict markers are
not Markdown.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memidx.core.fact import Fact, has_id, parse_fact, plain_fact

_AS_SAVED = re.compile(
    r"- ([^\s\[].*) <!-- id:(m[0-9]+) topic:((?!null )[^\s<>]+) at:([0-9]{4}-[0-9]{2}-[0-9]{2})"
    r"(?: area:((?!null )[\w./-]+))?(?: files:((?!null )[\w./*,-]+))?"
    r"(?: found:((?!null )[\w,-]+))?( overflow:1)? -->"
).fullmatch
# The rest are compiled on first use: most files never need them.
_MARKER = r"([-+*]|[0-9]{1,9}[.)])(?: +|$)"
_OPENING_MARKERS = r"[\s>]*(?>(?:[-+*]|[0-9]{1,9}[.)])\s+)+"  # also with no-break or full-width spaces
_HASH_HEADING = r"(#{1,6})(?: |$)"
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
    r"""<[a-z][a-z0-9-]*+(?>(?: +[a-z_:][\w.:-]*+(?: *= *(?:[^ "'=<>`]++|'[^']*'|"[^"]*"))?)*) */?> *$"""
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
_QUOTE = 0  # among the open containers; any other number is the width of a list item
_MAX_DEPTH = 100  # deeper markers are text, which keeps the time linear


class Heading(NamedTuple):
    """A heading of a Markdown file; `line` counts from 0."""

    level: int
    text: str
    line: int


class Outline(NamedTuple):
    """What a scan finds in a Markdown file."""

    facts: list[Fact]
    headings: list[Heading]  # those of levels 1 and 2 that are in no list or quote
    unmerged: list[list[int]]  # for each git conflict, the lines of its markers
    unclosed: int | None  # the line of a fence or comment that runs to the end of the file
    subheadings: list[Heading]  # the deeper ones


def split_lines(text: str) -> list[str]:
    """Return the lines with their ends. Unlike in `splitlines`, only CR and LF end one."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text) if "\r" in text else _split_at_lf(text)


def _split_at_lf(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    lines = [line + "\n" for line in whole]
    if rest:
        lines.append(rest)
    return lines


def front_matter_end(lines: list[str]) -> int:
    """Return the index after a leading block of YAML, or 0. A file that merely opens with a rule has none."""
    if len(lines) > 1 and lines[0].rstrip() == "---":
        for number in range(1, len(lines)):
            if lines[number].rstrip() in ("---", "..."):
                keyed = any(re.match(r"[\w\"'][^:]*:(?:\s|$)", line) for line in lines[1:number])
                return number + 1 if keyed and not any(map(has_id, lines[1:number])) else 0
    return 0


def outline(lines: list[str]) -> Outline:
    """Return the entries, headings and git conflicts in the lines. Any text can be read."""
    scanner = _Scanner()
    start, feed = front_matter_end(lines), scanner.feed
    for number, line in enumerate(map(str.rstrip, lines[start:]), start):
        feed(number, line)
    scanner.close_paragraph()
    still_open = (scanner.fence or scanner.html_end not in (None, _BLANK_LINE)) and not scanner.containers
    return Outline(
        scanner.facts,
        scanner.headings,
        scanner.unmerged,
        scanner.opened_at if still_open else None,
        scanner.subheadings,
    )


def fenced_blocks(lines: Sequence[str]) -> list[range]:
    """Return the line numbers of each block of fenced code, its fences included.

    The lines may be a fragment of a file, so a fence counts at any indentation. A block that is never
    closed runs to the end of its quote, or of the lines.
    """
    blocks = []
    fence, start, opening_depth = "", 0, 0
    for number, line in enumerate(lines):
        text = line.lstrip(" \t>")
        quote_depth = line.count(">", 0, len(line) - len(text))
        if fence and quote_depth < opening_depth:
            blocks.append(range(start, number))
            fence = ""
        if not fence:
            fence, start, opening_depth = _opening_fence(text), number, quote_depth
        elif quote_depth == opening_depth and _closes_fence(text.rstrip(), fence):
            blocks.append(range(start, number + 1))
            fence = ""
    if fence:
        blocks.append(range(start, len(lines)))
    return blocks


def fenced_lines(lines: Sequence[str]) -> set[int]:
    """Return the numbers of the lines that belong to fenced code, its fences included."""
    return {number for block in fenced_blocks(lines) for number in block}


def _opening_fence(text: str) -> str:
    """Return the backticks or tildes with which an unindented line opens fenced code, or ""."""
    found = re.match(r"`{3,}(?=[^`]*$)|~{3,}", text)
    return found[0] if found else ""


def _closes_fence(line: str, fence: str) -> bool:
    return bool(re.match(rf" {{0,3}}{fence}+ *$", line))


class _Scanner:
    """Reads a file line by line, keeping track of the quotes, list items and block that are open."""

    def __init__(self) -> None:
        self.facts: list[Fact] = []
        self.headings: list[Heading] = []
        self.subheadings: list[Heading] = []
        self.open_entries: dict[int, Fact] = {}  # those whose items are still open, by their depth
        self.words_for_children: dict[int, str] = {}  # by the line at which the parent starts
        self.lead_in = ""  # the words of a paragraph that ends in a colon, while the list after it lasts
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
        """Read the next line. One that is exactly as memidx saves it skips the general rules."""
        saved = _AS_SAVED(line)
        if saved and not (self.fence or self.html_end or self.in_conflict):
            if self.paragraph:
                self.close_paragraph()
            content, entry_id, topic, at, area, files, found, overflow = saved.groups()
            if "  " in content or content[-1] == " " or not content.isprintable():
                content = " ".join(content.split())
            fact = plain_fact(content, entry_id, topic, at, self.section, number)
            if area or files or found or overflow:
                fact = fact._replace(
                    area=area, files=_parts(files), found=_parts(found), overflow=bool(overflow)
                )
            self.facts.append(fact)
            self.open_entries = {1: fact}
            self.containers = [2]
            self.item_is_empty = False
        elif not self.take_git_marker(number, line):
            self.scan(number, line)

    def take_git_marker(self, number: int, line: str) -> bool:
        """Record the line if it is one of git's conflict markers, and tell whether it was."""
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
        """Read a line by CommonMark's rules, opening and closing blocks as it requires."""
        line = _with_plain_spaces(source).expandtabs(4)
        rest, depth = self.enter_containers(line)
        all_open = depth == len(self.containers)
        if all_open and self.take_code_or_html(rest):
            return
        while text := rest.lstrip(" "):
            indent = len(rest) - len(text)
            marker = re.match(_MARKER, text) if depth < _MAX_DEPTH else None
            if marker and has_id(text):
                self.close(depth)
                self.open_item(indent + marker.end())
                self.open_paragraph(number, source, text[marker.end() :])
                self.close_paragraph()
                return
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
            elif self.take_leaf_block(number, text, depth, all_open):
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
        """Return the line's text inside the open quotes and items that it continues, and their number."""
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

    def take_code_or_html(self, rest: str) -> bool:
        """Pass over the line if it continues fenced code or HTML, and tell whether it did."""
        if self.fence:
            if _closes_fence(rest, self.fence):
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
        """Tell whether the text is an entry's comment that a formatter pushed onto a line of its own."""
        return text.startswith("<!--") and bool(has_id(text) or re.fullmatch(r"<!--(?: id:[^>]*)?", text))

    def take_leaf_block(self, number: int, text: str, depth: int, all_open: bool) -> bool:
        """Record the line if it is a heading or a rule, or opens code or HTML, and tell whether it was."""
        first = text[0]
        if first in "=-" and self.paragraph and all_open and re.match(_UNDERLINE, text):
            title, self.prefix = " ".join(self.paragraph), None
            self.start_block(depth)
            self.add_heading(1 if first == "=" else 2, title, self.opened_at)
        elif first == "#" and (hashes := re.match(_HASH_HEADING, text)):
            self.start_block(depth)
            title = text[hashes.end(1) :]
            unclosed = title.rstrip("#")
            self.add_heading(len(hashes[1]), unclosed if unclosed.endswith(" ") else title, number)
        elif first in "-*_" and re.match(_RULE, text):
            self.start_block(depth)
        elif first in "`~" and (fence := _opening_fence(text)):
            self.start_block(depth)
            self.fence, self.opened_at = fence, number
        elif first == "<" and (end := self.html_block_end(text)):
            self.start_block(depth)
            self.html_end = None if re.search(end, text, re.IGNORECASE) else end
            self.opened_at = number
        else:
            return False
        return True

    def html_block_end(self, text: str) -> str | None:
        """Return the pattern that ends the HTML block which the text opens, or None if it opens none."""
        kinds = _HTML_BLOCKS[:-1] if self.paragraph else _HTML_BLOCKS
        return next((end for start, end in kinds if re.match(start, text, re.IGNORECASE)), None)

    def add_heading(self, level: int, title: str, number: int) -> None:
        if level > 2 and not self.containers:
            self.subheadings.append(Heading(level, " ".join(title.split()), number))
        elif not self.containers:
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
        if depth == 0:
            self.lead_in = ""

    def close(self, depth: int) -> None:
        """End the open block, and every container deeper than `depth`."""
        self.close_paragraph()
        self.fence, self.html_end = "", None
        if depth < len(self.containers):
            del self.containers[depth:]
            self.open_entries = {at: fact for at, fact in self.open_entries.items() if at <= depth}
            self.item_is_empty = False

    def close_paragraph(self) -> None:
        """End the open paragraph, and record it as an entry if it starts a list item."""
        if self.paragraph and self.prefix is not None:
            self.add_entry(parse_fact(" ".join(self.paragraph)), self.prefix)
        elif self.paragraph and not self.containers:
            text = " ".join(self.paragraph)
            self.lead_in = Fact(text).words_for_children if text.rstrip("*_").endswith((":", "：")) else ""
        self.paragraph, self.prefix = [], None

    def add_entry(self, fact: Fact, prefix: str) -> None:
        """Record the entry of the open paragraph, with its place and the words that it stands under."""
        parent = next(reversed(self.open_entries.values()), None)
        parents = "" if fact.at or fact.was_under else self.lead_in  # a saved fact only happens to follow it
        if parent:
            if parent.start not in self.words_for_children:
                self.words_for_children[parent.start] = parent.words_for_children
            parents = self.words_for_children[parent.start]
        fact = fact._replace(
            section=self.section,
            start=self.opened_at,
            end=self.opened_at + len(self.paragraph),
            prefix=prefix,
            unmerged=self.in_conflict,
            parents=parents,
            parent_line=parent.start if parent else -1,
        )
        self.facts.append(fact)
        self.open_entries[len(self.containers)] = fact


def _with_plain_spaces(line: str) -> str:
    """Return the line with ordinary spaces around its list markers, where a keyboard put other ones."""
    opening = None if line.isascii() else re.match(_OPENING_MARKERS, line)
    return re.sub(r"[^\S\t]", " ", opening[0]) + line[opening.end() :] if opening else line


def _cannot_interrupt(marker: re.Match[str]) -> bool:
    """Tell whether a list marker inside a paragraph is only text: it is empty, or a number other than 1."""
    return marker.end() == len(marker.string) or (marker[1][0].isdigit() and int(marker[1][:-1]) != 1)


def _prefix_before(source: str, text: str) -> str:
    """Return the start of the source line, tabs intact, up to where `text` begins in its expanded form."""
    if "\t" not in source:
        return source[: len(source) - len(text)]
    column, target = 0, len(source.expandtabs(4)) - len(text)
    for index, char in enumerate(source):
        if column >= target:
            return source[:index]
        column += 4 - column % 4 if char == "\t" else 1
    return source


def _parts(listed: str | None) -> tuple[str, ...]:
    return tuple(filter(None, listed.split(","))) if listed else ()
