"""The parts of a page by which it is recognised where a conversation quotes it."""

import re
from collections.abc import Iterator

from memidx.core.fingerprints import is_everyday, is_telling
from memidx.core.markdown import fenced_blocks
from memidx.core.pages import front_matter

_SENTENCE_END = r"(?<=[.!?])\s+(?![a-z])|(?<=[。！？])"
_LINE_MARKERS = r"^(?:\s*(?:[-*+]|\d{1,9}[.)]|\[[ x]\]|#{1,6})\s|\s*>)*\s*"
# What a list or a label names, such as `PostgreSQL`, `package.json` or `Related pages`.
_TERM = r"[A-Za-z_./-]+(?: [a-z]+)?"
# Comments, and the front matter that memidx writes, of which the journal may have single lines.
_OWN_LINE = r"<!--|(?:title|aliases|kind|source|created|updated|tags|links|status):"


def quotations_of(text: str) -> set[str]:
    """Return a page's sentences, its blocks of code, and its longer headings and lines of code.

    The text may be a whole file, or some of its lines.
    """
    _, lines = front_matter.split(text)
    found, code_lines = set[str](), set[int]()
    for block in fenced_blocks(lines):
        code_lines.update(block)
        code = [line.strip() for line in lines[block.start + 1 : block.stop] if line.strip("`~ \t\r\n")]
        found.update(filter(is_telling, ["\n".join(code), *code]))
    for number, line in enumerate(lines):
        if number not in code_lines and not re.match(_OWN_LINE, line):
            found.update(_sentences(line))
    return found


def _sentences(line: str) -> Iterator[str]:
    """Yield those of a line's sentences that not just anyone would say."""
    words = re.sub(_LINE_MARKERS, "", line).strip()
    if line.startswith("#") and not is_telling(words):
        return
    for sentence in re.split(_SENTENCE_END, words):
        plain = re.sub(r"[*`]", "", sentence).strip(" .:!?。：！？")
        is_anyones = is_everyday(plain) or (re.fullmatch(_TERM, plain) and not is_telling(plain))
        if re.search(r"\w{2}", plain) and not is_anyones:
            yield sentence
