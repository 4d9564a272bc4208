"""Questions about one block of parsed Markdown: what it says, and whether it can be a fact."""

import re
from collections.abc import Sequence
from itertools import accumulate

from markdown_it.tree import SyntaxTreeNode as Node

from memidx.core.lead_ins import qualifies_items
from memidx.core.markdown import fenced_lines
from memidx.features.transfer.pieces import LONG_CHARS

LISTS = ("bullet_list", "ordered_list")
CODE = ("fence", "code_block")

_LABEL_CHARS = 60
_POINTS_AHEAD = (
    r"(?i)(?:\b(?:the following|any of these|do these|these steps|below)\b|以下|如下|下列)[^.。]*[.。]?\W*$"
)
_TAGS = r" {0,3}(?></?[A-Za-z][\w-]*+(?: [^<>]*+)?/?>\s*)+"
_ONE_TAG = r"<(/?)([\w-]+)[^<>]*>"


def line_span(node: Node) -> tuple[int, int]:
    """Return the index of the block's first line, and the index after its last."""
    return node.map or (0, 0)


def text_of(node: Node) -> str:
    """Return a block's own text. A step keeps its number, and a line of code its backticks."""
    if node.type in CODE:
        return f"`{node.content.strip()}`"
    text = node.children[0].content if node.children else node.content
    item = node.parent
    is_step = item and item.type == "list_item" and item.info and item.children[0] is node
    return f"{item.info}. {text}" if item and is_step else text


def plain_heading(heading: str) -> str:
    """Return a heading's text without link targets and bold marks."""
    return " ".join(re.sub(r"\[([^\[\]]*)\]\([^()]*\)|\*\*", r"\1", heading).split())


def bulky_flags(nodes: Sequence[Node]) -> list[bool]:
    """Flag the bulky blocks, and all code in a section that has a bulky code block."""
    own = [is_bulky(node) for node in nodes]
    sections = list(accumulate(node.type == "heading" for node in nodes))
    with_code = {
        at for at, node, bulky in zip(sections, nodes, own, strict=True) if bulky and node.type in CODE
    }
    return [
        bulky or (node.type in CODE and at in with_code)
        for at, node, bulky in zip(sections, nodes, own, strict=True)
    ]


def is_bulky(node: Node) -> bool:
    """Tell whether the block is too long, or too dependent on its layout, to be a one-line fact."""
    if node.type in CODE:
        code = node.content.strip()
        return "`" in code or code != " ".join(code.split()) or len(code) > LONG_CHARS
    if node.type == "paragraph":
        return len(text := text_of(node)) > LONG_CHARS or ("\n" in text and bool(re.search("[│├└┌]", text)))
    if node.type == "tr":
        return sum(len(text_of(cell)) for cell in node.children) > LONG_CHARS
    return node.type in ("ordered_list", "table") and any(
        is_bulky(x) for x in node.walk() if x.type not in ("ordered_list", "table")
    )


def leads_into(node: Node, following: Node) -> bool:
    """Tell whether a paragraph only makes sense with the block after it, or that block with it."""
    if node.type != "paragraph" or following.type in ("heading", "hr"):
        return False
    if following.type in CODE or (
        following.type in LISTS and node.parent and node.parent.type == "list_item"
    ):
        return True
    text = text_of(node)
    if following.type in LISTS and _announces_list(text):
        return True
    is_label = ends_in_colon(text) or bool(re.fullmatch(r"\*\*[^*]{1,60}[^*.。!！]\*\*", text))
    return is_label and not (following.type == "paragraph" and ends_in_colon(text_of(following)))


def _announces_list(text: str) -> bool:
    """Tell whether a paragraph without a colon still speaks of the list after it, as a bare "Don't" does."""
    is_fragment = len(text) <= _LABEL_CHARS and (
        len(text.split()) <= 2 or not text.rstrip("*_ ").endswith((*".!。！",))
    )
    return bool(re.search(_POINTS_AHEAD, text[-200:])) or (is_fragment and qualifies_items(text))


def tag_lines(lines: Sequence[str]) -> dict[int, str]:
    """Return the lines outside code that hold only XML or HTML tags, by index."""
    code = fenced_lines(lines)
    return {
        at: x.strip() for at, x in enumerate(lines) if "<" in x and at not in code and re.fullmatch(_TAGS, x)
    }


def qualifying_tags(tags: dict[int, str], line_count: int) -> dict[int, str]:
    """Map each line inside a tag such as `<never_do>` to that tag's name, in words."""
    names: dict[int, str] = {}
    name = ""
    for at in range(line_count):
        tag = re.fullmatch(_ONE_TAG, tags[at]) if at in tags else None
        words = re.sub("[-_]", " ", tag[2]) if tag else ""
        if tag and tag[1] and words == name:
            name = ""
        elif tag and not (tag[1] or name) and qualifies_items(words):
            name = words
        if name:
            names[at] = name
    return names


def tag_ends(tags: dict[int, str]) -> dict[int, int]:
    """Map the line of each opening tag that stands alone to the line of the tag that closes it."""
    ends: dict[int, int] = {}
    opened: dict[str, list[int]] = {}
    for at, text in tags.items():
        if tag := re.fullmatch(_ONE_TAG, text):
            same_name = opened.setdefault(tag[2], [])
            if not tag[1]:
                same_name.append(at)
            elif same_name:
                ends[same_name.pop()] = at
    return ends


def list_as_one_line(node: Node, room: int) -> str | None:
    """Join a flat list's items with semicolons. Return None for another block, or if it exceeds `room`."""
    if node.type not in LISTS or any(
        [x.type for x in item.children] != ["paragraph"] for item in node.children
    ):
        return None
    *texts, last = (text_of(item.children[0]) for item in node.children)
    text = " ".join([*(x if x.endswith((*".;,。；，",)) else f"{x};" for x in texts), last])
    return text if len(text) <= room else None


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def after_context(context: str, text: str) -> str:
    """Return the text with its context in front, joined by punctuation that suits the context's end."""
    if not context:
        return text
    if ends_in_colon(context):
        return f"{context} {text}"
    return f"{context} — {text}" if context[-1] in ".!?。！？…" else f"{context}: {text}"
