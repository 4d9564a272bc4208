"""Which parts of a text to mark: those that a query matched, or that differ from another text."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from unicodedata import normalize

from memidx.core.keywords import Keywords
from memidx.core.text import fold

Parts = list[tuple[str, bool]]  # the whole text in order, each part marked or not

_WORDS = r"[\u2e80-\u9fff\uf900-\ufaff]|[^\W\u2e80-\u9fff\uf900-\ufaff]+|\s+|."
_MOST_COMPARED = 2000  # words; comparing takes quadratic time at worst


def split_matches(text: str, keywords: Keywords) -> Parts:
    """`nodejs` marks all of `Node.js`."""
    marked = [False] * len(text)
    _mark(marked, text, keywords.folded, lambda char: " " if char.isspace() else fold(char))
    _mark(marked, text, keywords.literal, lambda char: normalize("NFKC", char).lower())
    return _parts(text, marked)


def _mark(marked: list[bool], text: str, words: Sequence[str], simplify: Callable[[str], str]) -> None:
    if not words:
        return
    simple = {char: simplify(char) for char in set(text)}
    origins = [index for index, char in enumerate(text) for _ in simple[char]]
    haystack = "".join(map(simple.__getitem__, text))
    for word in words:
        start = haystack.find(word)
        while start >= 0:
            first, last = origins[start], origins[start + len(word) - 1] + 1
            marked[first:last] = [True] * (last - first)
            start = haystack.find(word, start + len(word))


def split_differences(a: str, b: str) -> tuple[Parts, Parts]:
    """Each text, with the words that the other lacks marked. A Chinese character counts as a word."""
    from difflib import SequenceMatcher

    words = re.findall(_WORDS, a), re.findall(_WORDS, b)
    marks = [True] * len(words[0]), [True] * len(words[1])
    matcher = SequenceMatcher(str.isspace, words[0][:_MOST_COMPARED], words[1][:_MOST_COMPARED], False)
    for *starts, size in matcher.get_matching_blocks():
        for side, start in zip(marks, starts, strict=True):
            side[start : start + size] = [False] * size
    return _parts(words[0], marks[0]), _parts(words[1], marks[1])


def _parts(pieces: Sequence[str], marks: list[bool]) -> Parts:
    runs = groupby(zip(pieces, marks, strict=True), lambda pair: pair[1])
    return [("".join(piece for piece, _ in run), mark) for mark, run in runs]
