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
    """Split the text into parts, marking those that a keyword matches: `nodejs` marks all of `Node.js`."""
    marked = [False] * len(text)
    _mark_words(marked, text, keywords.folded, lambda char: " " if char.isspace() else fold(char))
    _mark_words(marked, text, keywords.literal, lambda char: normalize("NFKC", char).lower())
    return _group_by_mark(text, marked)


def _mark_words(marked: list[bool], text: str, words: Sequence[str], simplify: Callable[[str], str]) -> None:
    """Set `marked` for each character that is part of a word, once the text is simplified."""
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
    """Split each text into parts, marking the words that the other lacks. A Chinese character is a word."""
    from difflib import SequenceMatcher  # only conflicts need it, so a search does not pay

    a_words, b_words = re.findall(_WORDS, a), re.findall(_WORDS, b)
    a_marks, b_marks = [True] * len(a_words), [True] * len(b_words)
    matcher = SequenceMatcher(str.isspace, a_words[:_MOST_COMPARED], b_words[:_MOST_COMPARED], autojunk=False)
    for a_start, b_start, size in matcher.get_matching_blocks():
        a_marks[a_start : a_start + size] = [False] * size
        b_marks[b_start : b_start + size] = [False] * size
    return _group_by_mark(a_words, a_marks), _group_by_mark(b_words, b_marks)


def _group_by_mark(pieces: Sequence[str], marks: list[bool]) -> Parts:
    runs = groupby(zip(pieces, marks, strict=True), lambda pair: pair[1])
    return [("".join(piece for piece, _ in run), mark) for mark, run in runs]
