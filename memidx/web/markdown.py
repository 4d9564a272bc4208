"""Renders a concept page's Markdown as HTML that runs nothing and loads nothing."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from memidx.core.pages.titles import LINK

_WIKI_LINK = re.compile(LINK)
_PLAIN_CHARS = 2000
_BLOCK_MARKS = r"(?<!\S)(?:#{1,6}|>|[:-]*\|[|:-]*) "  # left over where a snippet has joined lines


def render_markdown(text: str, link_to: Callable[[str], str | None]) -> Markup:
    """Return the text as HTML. `link_to` gives the URL of the page with a title, or None if there is none."""
    return Markup(_MARKDOWN.render(text, {"link_to": link_to}))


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
