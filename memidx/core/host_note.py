"""The text of a note that a host keeps by itself, as the passages that a search can find."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from memidx.core.html_comments import split_comments
from memidx.core.markdown import outline
from memidx.core.pages import front_matter

_INDEX_LINE = r"\s*[-*] \[[^\]]*\]\([^()/]*\.md\)"


class Passage(NamedTuple):
    """A note, or one section of it. `line` counts from 1."""

    title: str
    text: str
    line: int


def passages_of(text: str, name: str) -> Iterator[Passage]:
    """Yield each section of a note that has text, without comments. `name` is the file's, less its ending.

    A line of the index that only lists a note is left out, since that note is found itself.
    """
    front, body = front_matter.split(text)
    title, description = (_field(front, key) for key in ("name", "description"))
    lines, _ = split_comments(body)
    if name == "MEMORY":
        lines = ["\n" if re.match(_INDEX_LINE, line) else line for line in lines]
    headings = {heading.line: heading.text for heading in outline(lines).headings}
    for start, end in pairwise([*sorted({0, *headings}), len(lines)]):
        own = "".join(lines[start + 1 if start in headings else start : end]).strip()
        if content := "\n".join(filter(None, (description if start == 0 else "", own))):
            names = dict.fromkeys(filter(None, (title or name, headings.get(start))))
            yield Passage(" / ".join(names), content, len(front) + start + 1)


def _field(front: list[str], key: str) -> str:
    """Return a value of the front matter, read as a line because hosts write YAML that is not valid."""
    values = (line.partition(":")[2] for line in front if line.startswith(f"{key}:"))
    return next(values, "").strip().strip("\"'")
