"""The HTML comments in Markdown, which is where people put a rule that they have switched off."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memidx.core.markdown import fenced_lines

_CODE_SPAN_OR_OPENER = r"(?<!`)(`{1,3})(?!`)[^\n]{1,500}?(?<!`)\1(?!`)|<!--"


class Comment(NamedTuple):
    """What stands between `<!--` and `-->`, and the index of the line on which it starts."""

    line: int
    text: str


def split_comments(lines: Sequence[str]) -> tuple[list[str], list[Comment]]:
    """Return as many lines without their comments, and the comments. The lines must end in LF.

    In code, `<!--` is text. A comment that starts a line and is never closed runs to the end.
    """
    text = "".join(lines)
    if "<!--" not in text:
        return list(lines), []
    code, last_closer = fenced_lines(lines), text.rfind("-->")
    kept: list[str] = []
    comments = []
    done = searched = counted = line = 0
    pattern = re.compile(_CODE_SPAN_OR_OPENER)
    while found := pattern.search(text, searched):
        start, searched = found.span()
        line += text.count("\n", counted, start)
        counted = start
        if found[1] or line in code:
            continue
        if searched <= last_closer:
            end = text.index("-->", searched)
        elif lines[line].lstrip().startswith("<!--"):
            end = len(text) - 1
        else:
            continue
        comments.append(Comment(line, text[searched:end]))
        kept += [text[done:start], "\n" * text.count("\n", start, end)]
        done = searched = min(end + len("-->"), len(text) - 1)
    return re.findall(r".*\n", "".join(kept) + text[done:]), comments
