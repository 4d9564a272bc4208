"""Renders a page's or a conversation's Markdown as HTML that runs nothing and loads nothing."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from memidx.core.pages.titles import LINK

_WIKI_LINK = re.compile(LINK)
_PLAIN_CHARS = 2000
_MOST_RENDERED = 100_000  # characters; a longer message is a pasted log, and would be slow to parse
_PASSAGE_BLOCKS = ("paragraph_open", "list_item_open", "heading_open", "tr_open", "fence", "code_block")
_BLOCK_MARKS = r"(?<!\S)(?:#{1,6}|>|[:-]*\|[|:-]*)(?: |(?=…))"  # left over where a snippet has joined lines


class Part(NamedTuple):
    """A stretch of a fact: its words as they were typed, or the inside of a fenced block of code."""

    text: str
    is_code: bool


def split_at_code(text: str) -> list[Part]:
    """Split a fact's text at its fenced blocks. Only code keeps its lines, so an unfenced one is all code."""
    if "\n" not in text:
        return [Part(text, False)]
    parts, lines, done = [], text.split("\n"), 0
    for token in _MARKDOWN.parse(text):
        if token.type == "fence" and token.map and token.level == 0:
            start, end = token.map
            parts += [
                Part("\n".join(lines[done:start]).strip("\n"), False),
                Part(token.content.rstrip("\n"), True),
            ]
            done = end
    parts.append(Part("\n".join(lines[done:]).strip("\n"), is_code=not parts))
    return [part for part in parts if part.text]


def render_markdown(text: str, link_to: Callable[[str], str | None]) -> Markup:
    """Return the text as HTML. `link_to` gives the URL of the page with a title, or None if there is none."""
    return Markup(_MARKDOWN.render(text, {"link_to": link_to}))


def render_speech(text: str, found_line: int | None = None) -> Markup:
    """Return what was said in a conversation as HTML, marking the block that holds this line, from 0."""
    environment = {"link_to": lambda _: None}
    if len(text) > _MOST_RENDERED:
        tokens = [Token("code_block", "code", 0, map=[0, 0], content=text)]
    else:
        tokens = _MARKDOWN.parse(text, environment)
    if found_line is not None:
        blocks = [x for x in tokens if x.type in _PASSAGE_BLOCKS and not x.hidden]
        started = [x for x in blocks if x.map and x.map[0] <= found_line]
        for block in started[-1:] or blocks[:1]:
            block.attrs |= {"data-passage": "", "tabindex": "-1"}
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, environment))


def plain_text(text: str) -> str:
    """Return the start of the text without Markdown's marks."""
    blocks = (token.children or () for token in _MARKDOWN.parse(text[:_PLAIN_CHARS]))
    lines = ("".join(" " if "break" in part.type else part.content for part in block) for block in blocks)
    return re.sub(_BLOCK_MARKS, "", " ".join(filter(None, lines)))


def _parse_wiki_link(state: StateInline, silent: bool) -> bool:
    """Consume a `[[title]]` link at the parser's position, and tell whether there was one."""
    found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if found:
        if not silent:
            token = state.push("wiki_link", "", 0)
            title, label = found.group(1, 3)
            token.info, token.content = title.strip(), label or title
        state.pos = found.end()
    return bool(found)


def _draw_wiki_link(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, Any]) -> str:
    address = env["link_to"](tokens[at].info)
    shape = '<a href="{address}">{label}</a>' if address else '<span class="soft">[[{label}]]</span>'
    return str(Markup(shape).format(label=tokens[at].content, address=address))


def _draw_link(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """Open a link, which leads somewhere only if it is a web or mail address."""
    address = str(tokens[at].attrs["href"])
    if not address.lower().startswith(("http://", "https://", "mailto:")):
        return "<a>"
    return f'<a href="{escape(address)}" target="_blank" rel="noopener noreferrer">'


def _draw_image(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """Show an image's description or address in its place, so that nothing is loaded."""
    return f'<span class="tag">{escape(tokens[at].content or tokens[at].attrs["src"])}</span>'


def _draw_cell(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """Open a table cell, aligned by a class, since the content security policy forbids inline styles."""
    alignment = str(tokens[at].attrs.get("style", "")).removeprefix("text-align:")
    return f'<{tokens[at].tag} class="{alignment}">'


_MARKDOWN = MarkdownIt("js-default")  # CommonMark with tables, where HTML is only text
_MARKDOWN.inline.ruler.before("link", "wiki_link", _parse_wiki_link)
_MARKDOWN.add_render_rule("wiki_link", _draw_wiki_link)
_MARKDOWN.add_render_rule("link_open", _draw_link)
_MARKDOWN.add_render_rule("image", _draw_image)
_MARKDOWN.add_render_rule("th_open", _draw_cell)
_MARKDOWN.add_render_rule("td_open", _draw_cell)
