"""Turns many texts into a list of holders for each gram, by one array sort for each batch."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from memidx.core.rows import needs_masking
from memidx.core.text import fold, normalized, topic_key
from memidx.index.find.grams import (
    ASTRAL_BASE,
    ASTRAL_MASK,
    NEEDS_MASKING,
    WIDE,
    facet_key,
    keys_of,
    word_key,
)
from memidx.index.find.lists import PLACE_BITS, Lists, Pairs

_BATCH_CHARS = 3 << 20
_CACHED_CHARS = 100_000  # arrays this long stay in the processor's cache, which halves the time
_COMMON_WORDS, _SAMPLE_STEP = 5000, 8
_SPACE, _MARK, _LETTER = 1, 2, 3
_CLASSES = np.zeros(0x110000, np.uint8)  # filled in as characters are met


class Inversion:
    """Builds the list of facts for each gram, a batch at a time, so that not all text is held at once."""

    def __init__(self) -> None:
        self.in_topic, self.anywhere = Lists(), Lists()
        self._topics: defaultdict[str | None, array[int]] = defaultdict(lambda: array("I"))
        self._projects: defaultdict[str | None, array[int]] = defaultdict(lambda: array("I"))
        self._needing_masks = array("I")
        self._words: Counter[str] = Counter()

    def add(self, positions: Sequence[int], rows: Sequence[Sequence[Any]]) -> None:
        """Take in a batch of facts at these positions. Each row is a topic, a content and a project."""
        for position, (topic, content, project) in zip(positions, rows, strict=True):
            self._topics[topic].append(position)
            self._projects[project].append(position)
            if needs_masking(content):
                self._needing_masks.append(position)
        topics = [normalized("NFKC", topic or "").lower() for topic, _, _ in rows]
        contents = [normalized("NFKC", content).lower() for _, content, _ in rows]
        sample = " ".join(topics[::_SAMPLE_STEP] + contents[::_SAMPLE_STEP])
        self._words.update(re.findall("[a-z]{4,}", sample))
        for batch in _slices(contents, _BATCH_CHARS):
            in_topic, holders = list(_pairs(topics[batch])), np.array(positions[batch], np.uint32)
            self.in_topic.add(np.concatenate(in_topic), holders)
            self.anywhere.add(np.concatenate([*in_topic, *_pairs(contents[batch])]), holders)

    def finish(self) -> None:
        """Complete the grams' lists, and add a list for each topic and project, and for masking."""
        self.in_topic.finish()
        self.anywhere.finish()
        facets = [(facet_key("topic", topic_key(topic)), found) for topic, found in self._topics.items()]
        facets += [(facet_key("project", project or ""), found) for project, found in self._projects.items()]
        facets += [(NEEDS_MASKING, found) for topic, found in self._topics.items() if needs_masking(topic)]
        for key, found in [*facets, (NEEDS_MASKING, self._needing_masks)]:
            self.anywhere.put(key, found)

    def add_common_words(self) -> None:
        """Give common words their own lists, to spare queries the work. Call it after `finish`."""
        for word, count in self._words.most_common(_COMMON_WORDS):
            if count > 1 and (key := word_key(word)):
                grams = [keys_of(word[start : start + 3])[0] for start in range(len(word) - 2)]
                for lists in (self.in_topic, self.anywhere):
                    if holders := BitMap.intersection(*sorted(map(lists.get, grams), key=len)):
                        lists.long[key] = holders


def _slices(texts: Sequence[str], chars: int) -> Iterator[slice]:
    """Split the texts into runs of about `chars` characters, and no more texts than a pair can number."""
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    start = 0
    while start < len(texts):
        end = min(int(ends.searchsorted(ends[start] + chars)), start + (1 << PLACE_BITS))
        yield slice(start, end)
        start = end


def _pairs(texts: list[str]) -> Iterator[Pairs]:
    """Yield arrays that pair the gram starting at each character with the index of its text."""
    for some in _slices(texts, _CACHED_CHARS):
        codes = np.frombuffer((" ".join(texts[some]) + "   ").encode("utf-32-le"), np.uint32)
        sizes = np.fromiter(map(len, texts[some]), np.int64) + 1
        sizes[-1] += 2
        owners = np.arange(some.start, some.stop).astype(np.uint16).repeat(sizes)
        classes = _classes(codes)
        symbols = np.where(codes > 0xFFFF, ASTRAL_BASE + (codes & ASTRAL_MASK), codes).astype(np.uint16)
        symbols *= classes != _SPACE
        marks = classes == _MARK

        folded, folded_owners = symbols[~marks], owners[~marks]
        first, second, third = folded[:-2], folded[1:-1], folded[2:]
        narrow = (second != 0) & (np.maximum(np.maximum(first, second), third) < WIDE)
        yield _join_columns(first, second, third * narrow, folded_owners[:-2])

        near = np.flatnonzero(marks[:-1] | marks[1:])  # for keywords that are matched as typed
        yield _join_columns(symbols[near], symbols[near + 1], np.zeros(len(near), np.uint16), owners[near])


def _join_columns(*columns: NDArray[np.uint16]) -> Pairs:
    """Join four 16-bit columns into one number each, leaving out the grams that start at a space."""
    table = np.stack(columns[::-1], axis=1).astype("<u2", copy=False)
    packed: Pairs = table.view("<u8").ravel()[columns[0] != 0]
    return packed


def _classes(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """Return whether each code point is a space, a mark or a letter."""
    classes = _CLASSES.take(codes)
    if classes.all():
        return classes
    for code in np.unique(codes[classes == 0]).tolist():
        if chr(code).isspace():
            _CLASSES[code] = _SPACE
        else:
            _CLASSES[code] = _LETTER if fold(chr(code)) else _MARK
    return _CLASSES.take(codes)
