"""Keeping the lines of code in a fact, which must still be one line of its file."""

import re

LINE_END, SPACE, TAB = "⏎", "␣", "⇥"

_SIGNS_OF_CODE = r"""(?mx)
    ^(?: [ \t]+\S | ``` | ~~~ | \# | // | \$[ ] | [\w.-]+(?::[ ]|[ ]?=) )  # indent, fence, comment or key
    | (?: ``` | [\\{};] )$ | [:：]\n | [ ](?:\#|//|--)[ ]
    | \A[a-z./].*\n[a-z./](?s:.*)[^.!?]\Z  # commands, unlike sentences, have no capital and no full stop
"""


def tidy_content(text: str) -> str:
    """Return a fact's text on one line with single spaces; if it has code, with its lines and indents."""
    from textwrap import dedent  # slow to import, and no hook saves a fact

    lines = [re.sub(r"[^\S\t]", " ", line).rstrip() for line in text.splitlines()]
    kept = dedent("\n".join(lines)).strip("\n")
    return kept if "\n" in kept and re.search(_SIGNS_OF_CODE, kept) else " ".join(text.split())


def with_visible_layout(content: str) -> str:
    """Return several lines as one, with a sign for each line end, tab, and space that would be lost."""
    lines = (re.sub(r"^ +| +$| {2,}", lambda run: SPACE * len(run[0]), line) for line in content.split("\n"))
    return " ".join(f" {LINE_END} ".join(lines).replace("\t", TAB).split())


def with_real_layout(written: str) -> str:
    """Return the lines that `with_visible_layout` wrote as one."""
    lines = (line.strip(" ") for line in written.split(LINE_END))
    return "\n".join(lines).replace(SPACE, " ").replace(TAB, "\t")


def indented_below(content: str, indent: str) -> str:
    """Return the text with every line but the first indented, so that none reads as an entry of its own."""
    return content.replace("\n", f"\n{indent}")
