"""A concept page as HTML that runs nothing and loads nothing."""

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
    """`link_to` gives the address of the page with a title, or None if there is no such page."""
    return Markup(_MARKDOWN.render(text, {"link_to": link_to}))


def plain_text(text: str) -> str:
    """The first words, without Markdown's marks."""
    blocks = (token.children or () for token in _MARKDOWN.parse(text[:_PLAIN_CHARS]))
    lines = ("".join(" " if "break" in part.type else part.content for part in block) for block in blocks)
    return re.sub(_BLOCK_MARKS, "", " ".join(filter(None, lines)))


def _wiki_link(state: StateInline, silent: bool) -> bool:
    found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if found:
        if not silent:
            token = state.push("wiki_link", "", 0)
            token.info, token.content = found[1].strip(), found[3] or found[1]
        state.pos = found.end()
    return bool(found)


def _draw_wiki_link(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, Any]) -> str:
    address = env["link_to"](tokens[at].info)
    shape = '<a href="{1}">{0}</a>' if address else '<span class="soft">[[{0}]]</span>'
    return str(Markup(shape).format(tokens[at].content, address))


def _draw_link(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """Only a link to the web leads anywhere."""
    address = str(tokens[at].attrs["href"])
    if not address.lower().startswith(("http://", "https://", "mailto:")):
        return "<a>"
    return f'<a href="{escape(address)}" target="_blank" rel="noopener noreferrer">'


def _draw_image(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    return f'<span class="tag">{escape(tokens[at].content or tokens[at].attrs["src"])}</span>'


def _draw_cell(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """Alignment comes as an inline style, which the content security policy forbids."""
    alignment = str(tokens[at].attrs.get("style", "")).removeprefix("text-align:")
    return f'<{tokens[at].tag} class="{alignment}">'


_MARKDOWN = MarkdownIt("js-default")  # CommonMark with tables, where HTML is only text
_MARKDOWN.inline.ruler.before("link", "wiki_link", _wiki_link)
_MARKDOWN.add_render_rule("wiki_link", _draw_wiki_link)
_MARKDOWN.add_render_rule("link_open", _draw_link)
_MARKDOWN.add_render_rule("image", _draw_image)
_MARKDOWN.add_render_rule("th_open", _draw_cell)
_MARKDOWN.add_render_rule("td_open", _draw_cell)
