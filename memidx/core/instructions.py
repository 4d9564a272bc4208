"""Which facts an instruction file such as CLAUDE.md states already. Hooks ask, so this imports little.

A fact that is wrongly taken for stated never reaches the model, so only whole statements count.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memidx.core.html_comments import split_comments
from memidx.core.lead_ins import is_prohibition
from memidx.core.markdown import fenced_lines

_BLOCK_START = r"(\s*)(?:(#{1,6}) |[-*+] |(?=\d+\. ))"
_SENTENCE_END = r"(?<=[^\d\s][.!?])\s+|(?<=[。！？])"
_CLOSING_MARKS = r"(?<=[\w)`*])[.,;:]+(?=[\s*]|$)|[。，；：—]"
_BELOW_HEADINGS = 7  # the depth of a paragraph; a heading's is its level, and an item's is more
_MOST_JOINED = 20  # an import joins only short lists into one fact


class _OpenBlock(NamedTuple):
    """A heading, paragraph or item that the next blocks may stand under."""

    depth: int
    key: str
    forbids: bool
    items: list[str]


def statement_key(text: str) -> str:
    """Return a key that is equal for one statement however it is wrapped, emphasised or ended."""
    return " ".join(re.sub(_CLOSING_MARKS, " ", text).replace("**", "").replace("`", "").split())


def statements_in(text: str) -> set[str]:
    """Return the key of each statement in Markdown: a block or a sentence, alone or after its lead-in.

    An item under "Don't" counts only together with that word.
    """
    found: set[str] = set()
    above: list[_OpenBlock] = []
    for depth, block in _blocks(text):
        while above and above[-1].depth >= depth:
            above.pop()
        key = statement_key(block)
        found.update(f"{lead.key} {key}" for lead in above)
        if len(leads := [lead.key for lead in above if lead.depth >= _BELOW_HEADINGS]) > 1:
            found.add(" ".join([*leads, key]))
        if above and depth > _BELOW_HEADINGS:
            parent = above[-1]
            parent.items.append(key)
            if len(parent.items) <= _MOST_JOINED:
                found.add(" ".join([parent.key, *parent.items]))
        if depth >= _BELOW_HEADINGS and not any(lead.forbids for lead in above):
            found.add(key)
            if len(sentences := re.split(_SENTENCE_END, block)) > 1:
                found.update(map(statement_key, sentences))
        above.append(_OpenBlock(depth, key, is_prohibition(block), []))
    return found - {""}


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Yield each heading, paragraph and list item outside code and comments, on one line, with its depth."""
    lines, _ = split_comments([f"{line}\n" for line in text.splitlines()])
    code = fenced_lines(lines)
    depth = _BELOW_HEADINGS
    words: list[str] = []
    for at, line in enumerate([*lines, "\n"]):
        start = re.match(_BLOCK_START, line)
        is_gap = at in code or line.isspace()
        if words and (start or is_gap or depth < _BELOW_HEADINGS):
            yield depth, " ".join(words)
            words = []
        if is_gap:
            continue
        if start:
            depth = len(start[2]) if start[2] else _BELOW_HEADINGS + 1 + len(start[1])
        elif not words:
            depth = _BELOW_HEADINGS
        words += line[start.end() if start else 0 :].split()
