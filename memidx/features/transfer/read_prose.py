"""Free Markdown as facts that each stand on their own, and pages for what cannot be one line."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from memidx.core.fact import Fact
from memidx.core.lead_ins import qualifies_items
from memidx.core.pages.front_matter import day_in
from memidx.features.transfer.markdown_blocks import (
    CODE,
    LISTS,
    after_context,
    bulky_flags,
    ends_in_colon,
    is_bulky,
    leads_into,
    line_span,
    list_as_one_line,
    plain_heading,
    qualifying_tags,
    tag_ends,
    tag_lines,
    text_of,
)
from memidx.features.transfer.pieces import (
    FoundFact,
    FoundPage,
    Piece,
    Source,
    left_out,
    topic_from,
    without_number,
)
from memidx.texts import t

_HEADING_CHARS = 120
_CONTEXT_CHARS = 160  # a longer lead-in is a fact of its own, and is shortened in front of its items
_STEPS_CHARS = 700  # up to here, numbered steps are one fact
_JOINED_CHARS = 240  # up to here, a lead-in and its items are one fact
# Such a title says what the file is, not what it is about.
_GENERIC_TITLE = r"(?i)\b(?:memory|agents?|claude|gemini|instructions|guide|rules)\b|记忆|指南|规则"
_WORD = r"[\u2e80-\u9fff]{2}|[^\W\u2e80-\u9fff]+"
_CONTENTS_LINE = r"\s*(?:(?:[-*+]|\d+\.)\s+\[[^\]]*\]\(#[^)]*\)\s*)?"
_INDEX_LINK = r"\[[^\]]*\]\((?:\./)?([^/()]+)\.md\)"
_TYPED_BULLET = r"\n(?:-(?=[\u2e80-\u9fff])|[•・·●] ?)"  # people mean a new item; CommonMark does not


class _Heading(NamedTuple):
    level: int
    text: str
    line: int
    qualifies: bool  # what is under it would mean something else without it


def read_prose(lines: Sequence[str], source: Source, name: str) -> list[Piece]:
    """Return the facts and pages in lines that end in LF. The file's `name` replaces a missing heading."""
    parser = MarkdownIt("commonmark", {"maxNesting": 60}).enable("table")
    # A block of HTML would swallow the headings and lists that follow its tag.
    parser.disable(["inline", "reference", "html_block"])
    tags = tag_lines(lines)
    lines = ["\n" if at in tags else line for at, line in enumerate(lines)]
    root = Node(parser.parse("".join(lines)))
    reader = _ProseReader(lines, source, name, root.children, tags)
    reader.read_blocks(root.children, "")
    markup = (t("transfer.markup", text=text) for text in tags.values())
    skipped = [
        left_out(source._replace(line=at + 1), "skipped", why) for at, why in zip(tags, markup, strict=True)
    ]
    return reader.finish() + skipped


class _ProseReader:
    """Walks a file's blocks and collects pieces, keeping track of the lines and headings not yet used."""

    def __init__(
        self,
        lines: Sequence[str],
        source: Source,
        name: str,
        top: Sequence[Node],
        tags: dict[int, str],
    ) -> None:
        self.tag_by_line = qualifying_tags(tags, len(lines))
        self.tag_starts = {end: start for start, end in tag_ends(tags).items()}
        self.closing_lines = sorted(self.tag_starts, reverse=True)  # those not yet passed
        self.lines, self.source, self.name = lines, source, name
        headings = [node for node in top if node.type == "heading"]
        alone = [node for node in headings if node.tag == "h1"] == headings[:1]
        self.title_line = line_span(headings[0])[0] if headings and alone else None
        self.topics = Counter(topic_from(plain_heading(text_of(node))) for node in headings)
        self.open_headings: tuple[_Heading, ...] = ()  # the headings above the block being read
        self.template = Fact("")  # what the headings give to each fact under them
        self.template_headings: tuple[_Heading, ...] | None = None  # the headings that it was made from
        self.unused_headings: set[_Heading] = set()
        self.unread_lines = {at for at, line in enumerate(lines) if line.strip(" \t\n>-*+_=")}
        self.pieces: list[Piece] = []
        self.pages: dict[str, set[int]] = {}  # the lines of each

    def read_blocks(self, nodes: Sequence[Node], context: str) -> None:
        """Read sibling blocks. `context` is what must stand before their text for it to make sense."""
        bulky = bulky_flags(nodes)
        lead: Node | None = None
        for at, node in enumerate(nodes):
            self.close_tags_before(line_span(lead or node)[0])
            following = nodes[at + 1] if at + 1 < len(nodes) else None
            leads = not lead and following and leads_into(node, following)
            beside_code = any(
                nodes[x].type in CODE and bulky[x] for x in (at - 1, at + 1) if 0 <= x < len(nodes)
            )
            if leads and not bulky[at]:
                lead = node
                continue
            if bulky[at] or (node.type == "paragraph" and beside_code):
                self.add_to_page(lead, node)
            else:
                self.read_block(node, context, lead)
            lead = None

    def close_tags_before(self, line: int) -> None:
        """End each heading that was opened inside a tag which closes before this line."""
        while self.closing_lines and self.closing_lines[-1] < line:
            start = self.tag_starts[self.closing_lines.pop()]
            self.open_headings = tuple(x for x in self.open_headings if x.line < start)

    def read_block(self, node: Node, context: str, lead: Node | None) -> None:
        """Read one block that is not bulky. `lead` is the paragraph that introduces it, if any."""
        start, end = line_span(node)
        if node.type == "heading":
            self.read_heading(node)
        elif node.type in LISTS and all(re.fullmatch(_CONTENTS_LINE, x) for x in self.lines[start:end]):
            self.skip(lead or node, end, "contents")
        elif node.type == "ordered_list" and len(node.children) > 1:
            self.read_steps(node, context, lead)
        elif lead and (whole := list_as_one_line(node, _JOINED_CHARS - len(text_of(lead)))):
            self.add_fact(
                after_context(context, after_context(text_of(lead), whole)), line_span(lead)[0], end
            )
        elif node.type in LISTS:
            self.read_list(node, context, lead)
        elif node.type == "blockquote":
            outside = self.open_headings
            self.read_blocks(node.children, self.context_from(lead, context))
            self.open_headings = outside
        elif node.type == "table":
            self.read_table(node, self.context_from(lead, context))
        elif node.type != "hr":
            context = self.context_from(lead, context)
            for part in re.split(_TYPED_BULLET, text_of(node)):
                self.add_fact(after_context(context, part), start, start)
                start += part.count("\n") + 1
            self.unread_lines.difference_update(range(*line_span(node)))

    def read_steps(self, node: Node, context: str, lead: Node | None) -> None:
        """Keep numbered items together if they are short. If not, each says what it is a step of."""
        (start, end), first_piece = line_span(node), len(self.pieces)
        heading = without_number(self.open_headings[-1].text) if self.open_headings else ""
        # A heading that qualifies its items gets in front of them anyway.
        name = "" if lead or context or qualifies_items(heading) else heading
        if whole := list_as_one_line(node, _STEPS_CHARS - len(text_of(lead) if lead else name)):
            intro = after_context(context, text_of(lead)) if lead else context
            steps = tuple(after_context(intro, text_of(item.children[0])) for item in node.children)
            self.add_fact(
                after_context(intro or name, whole), line_span(lead)[0] if lead else start, end, steps
            )
            return
        self.read_list(node, context or name, lead)
        for at in range(first_piece, len(self.pieces)):
            if name and isinstance(step := self.pieces[at], FoundFact):
                bare = step.fact.content.partition(after_context(name, ""))[2]
                self.pieces[at] = step._replace(earlier=(bare,))

    def read_list(self, node: Node, context: str, lead: Node | None) -> None:
        """Read each item of a list, sending the bulky ones to a page."""
        plain = []
        for item in node.children:
            if any(map(is_bulky, item.walk())):
                self.add_to_page(lead, item)
            else:
                plain.append(item)
        context = self.context_from(lead, context) if plain else context
        for item in plain:
            self.read_blocks(item.children, context)

    def read_table(self, node: Node, context: str) -> None:
        """Make a fact of each row, with each cell after its column's name."""
        head, *rows = (row for part in node.children for row in part.children)
        names = [text_of(cell) for cell in head.children]
        for row in rows or [head]:
            start, end = line_span(row)
            typed = self.lines[start].strip(" \t\n>").removeprefix("|").removesuffix("|")
            pairs = zip(names, map(text_of, row.children), strict=True)
            text = "; ".join(after_context(name, cell) for name, cell in pairs if cell)
            # The parser throws away the cells that a bare `|` in code makes too many.
            fits = rows and len(re.findall(r"(?<!\\)\|", typed)) < len(names)
            self.add_fact(after_context(context, text if fits else typed), start, end)
        self.unread_lines.difference_update(range(*line_span(node)))

    def context_from(self, lead: Node | None, context: str) -> str:
        """Return the context for what a lead-in introduces. If it is shortened, it is saved whole too."""
        if lead is None:
            return context
        whole = after_context(context, text_of(lead))
        self.unread_lines.difference_update(range(*line_span(lead)))
        if len(whole) <= _CONTEXT_CHARS:
            return whole
        self.add_fact(whole, *line_span(lead))
        sentences = re.split(r"(?<=[^\d\s][.!?])\s+|(?<=[。！？])", whole)
        short = sentences[-1 if ends_in_colon(whole) else 0]
        return short if len(short) <= _CONTEXT_CHARS else f"{short[: _CONTEXT_CHARS // 2]}…"

    def read_heading(self, node: Node) -> None:
        """Open a heading. One that is too long for a section's name, or has a link, is a fact too."""
        (start, end), level, text = line_span(node), int(node.tag[1]), plain_heading(text_of(node))
        self.unread_lines.difference_update(range(start, end))
        short = text if len(text) <= _HEADING_CHARS else f"{text[:_HEADING_CHARS]}…"
        self.open_headings = (
            *(x for x in self.open_headings if x.level < level),
            _Heading(level, short, start, qualifies_items(short)),
        )
        self.unused_headings.add(self.open_headings[-1])
        if short != text or "](" in text_of(node):
            self.add_fact(text_of(node), start, end)

    def add_fact(self, text: str, start: int, end: int, parts: Sequence[str] = ()) -> None:
        """Record a fact, with any qualifying heading or tag in front; `parts` are its earlier readings."""
        self.unread_lines.difference_update(range(start, end))
        if self.template_headings is not self.open_headings:
            self.template_headings, self.template = self.open_headings, self.fact_from_headings()
        content = text
        for heading in reversed(self.open_headings):
            if heading.line != start and heading.qualifies:
                content = after_context(without_number(heading.text), content)
        content = after_context(self.tag_by_line.get(start, ""), content)
        earlier = tuple(" ".join(x.split()) for x in parts or [text] if x != content)
        fact = self.template._replace(content=" ".join(content.split()))
        if link := re.match(_INDEX_LINK, text):  # a line of an index is about the file that it names
            fact = fact._replace(topic=topic_from(link[1]) or fact.topic)
        self.pieces.append(FoundFact(self.source._replace(line=start + 1), fact, earlier=earlier))

    def fact_from_headings(self) -> Fact:
        """Return an empty fact with the topic, section and date that the open headings give."""
        telling = [
            x
            for x in self.open_headings
            if x.line != self.title_line or not re.search(_GENERIC_TITLE, x.text)
        ]
        self.unused_headings.difference_update(telling or self.open_headings)
        names = [x.text for x in telling or self.open_headings if x.text]
        topics = list(filter(None, map(topic_from, (self.name, *names)))) or [t("pages.untitled").lower()]
        # "Testing" under "Frontend" is not "Testing" under "Backend".
        topic = "-".join(topics[-2:]) if len(topics) > 2 and self.topics[topics[-1]] > 1 else topics[-1]
        day = next(filter(None, map(day_in, (*reversed(names), self.name))), None)
        return Fact("", topic=topic, at=day, section=" / ".join(names[-4:]) or None)

    def add_to_page(self, lead: Node | None, node: Node) -> None:
        """Add a block and its lead-in to the page named after the outermost heading below the title."""
        below_title = [x for x in self.open_headings if x.line != self.title_line] or list(self.open_headings)
        self.unused_headings.difference_update(below_title)
        taken = {at for part in (lead, node) if part for at in range(*line_span(part))}
        self.unread_lines -= taken
        page = self.pages.setdefault(below_title[0].text if below_title else self.name, set())
        page.update(taken, (x.line for x in below_title[1:]))

    def skip(self, first: Node, end: int, why: str) -> None:
        """Report the lines from the block `first` up to `end` as skipped; `why` is a message's key."""
        start = line_span(first)[0]
        self.unread_lines.difference_update(range(start, end))
        self.unused_headings.difference_update(self.open_headings[-1:])
        self.pieces.append(left_out(self.source._replace(line=start + 1), "skipped", t(f"transfer.{why}")))

    def finish(self) -> list[Piece]:
        """Return all the pieces, adding the pages and the headings that had nothing under them."""
        for heading in sorted(self.unused_headings):
            source = self.source._replace(line=heading.line + 1)
            is_title = heading.line == self.title_line
            # With nothing under it, "Never push to main" is a fact and "Key insights" is not.
            if len(re.findall(_WORD, heading.text)) > (6 if is_title else 2):
                self.pieces.append(FoundFact(source, Fact(heading.text, topic=topic_from(heading.text))))
            else:
                reason = t("transfer.title" if is_title else "transfer.heading", text=heading.text)
                self.pieces.append(left_out(source, "skipped", reason))
        if self.unread_lines:  # nested deeper than the parser goes
            self.pages.setdefault(self.name, set()).update(self.unread_lines)
        for title, lines in self.pages.items():
            text = ""
            for at in sorted(lines):
                if at - 1 not in lines:
                    text += "\n"
                text += self.lines[at]
            self.pieces.append(FoundPage(self.source._replace(line=min(lines) + 1), title, text))
        return self.pieces
