"""Turns many texts into a bitmap for each gram, by one array sort for each batch."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from memidx.index.find.grams import ASTRAL_BASE, ASTRAL_MASK, WIDE, facet_key
from memidx.index.find.postings import Inverted
from memidx.rules.folding import fold, normalized, topic_key

_BATCH_CHARS = 3 << 20
_COMMON_WORDS, _SAMPLE_STEP = 5000, 5
_BATCH_TEXTS = 1 << 16  # a text's place in its batch takes the low 16 bits of a sort key
_SPACE, _MARK, _LETTER = 1, 2, 3
_CLASSES = np.zeros(0x110000, np.uint8)  # filled in as characters are met

_ByKey = dict[int, BitMap]


class Inversion:
    """Takes rows a batch at a time, so that a build never holds all their text."""

    def __init__(self) -> None:
        self._in_topic: _ByKey = {}
        self._in_content: _ByKey = {}
        self._topics: defaultdict[str | None, array[int]] = defaultdict(lambda: array("I"))
        self._projects: defaultdict[str | None, array[int]] = defaultdict(lambda: array("I"))
        self._words: Counter[str] = Counter()

    def common_words(self) -> list[str]:
        return [word for word, count in self._words.most_common(_COMMON_WORDS) if count > 1]

    def add(self, positions: Sequence[int], rows: Sequence[tuple[Any, ...]]) -> None:
        """Each row is a topic, a content and a project."""
        for position, (topic, _, project) in zip(positions, rows, strict=True):
            self._topics[topic].append(position)
            self._projects[project].append(position)
        sample = " ".join(f"{topic or ''} {content}" for topic, content, _ in rows[::_SAMPLE_STEP])
        self._words.update(re.findall("[a-z]{4,}", sample.lower()))
        _extend(self._in_topic, positions, [topic or "" for topic, _, _ in rows])
        _extend(self._in_content, positions, [content for _, content, _ in rows])

    def finish(self) -> Inverted:
        in_topic, anywhere = self._in_topic, self._in_content
        _add_prefixes(in_topic)
        _add_prefixes(anywhere)
        for key, bitmap in in_topic.items():
            anywhere[key] = anywhere[key] | bitmap if key in anywhere else bitmap.copy()
        facets = [(facet_key("topic", topic_key(topic)), found) for topic, found in self._topics.items()]
        facets += [(facet_key("project", project or ""), found) for project, found in self._projects.items()]
        for key, found in facets:
            anywhere.setdefault(key, BitMap()).update(found)
        return in_topic, anywhere


def _extend(postings: _ByKey, positions: Sequence[int], texts: Sequence[str]) -> None:
    all_positions = np.asarray(positions, np.uint32)
    for start, end in _batches(texts):
        pairs = _sorted_pairs([normalized("NFKC", text).lower() for text in texts[start:end]])
        keys = pairs >> np.uint64(16)
        holders = array("I", all_positions[start:end][pairs.astype(np.uint16)].tobytes())
        firsts = np.flatnonzero(_differs_from_previous(keys))
        bounds = [*firsts.tolist(), len(keys)]
        for key, low, high in zip(keys[firsts].tolist(), bounds, bounds[1:], strict=False):
            if key in postings:
                postings[key].update(holders[low:high])
            else:
                postings[key] = BitMap(holders[low:high], optimize=False)


def _batches(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)))
    start = 0
    while start < len(texts):
        end = min(int(np.searchsorted(ends, ends[start] + _BATCH_CHARS)), start + _BATCH_TEXTS)
        yield start, end
        start = end


def _sorted_pairs(texts: list[str]) -> NDArray[np.uint64]:
    """`gram key << 16 | index of the text`, once each, for the gram that starts at every character."""
    codes = np.frombuffer((" ".join(texts) + "   ").encode("utf-32-le"), np.uint32)
    sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    sizes[-1] += 2
    owners = np.repeat(np.arange(len(texts), dtype=np.uint16), sizes)
    classes = _classes(codes)
    symbols = np.where(codes > 0xFFFF, ASTRAL_BASE + (codes & ASTRAL_MASK), codes).astype(np.uint16)
    symbols[classes == _SPACE] = 0
    marks = classes == _MARK

    folded, folded_owners = symbols[~marks], owners[~marks]
    first, second, third = folded[:-2], folded[1:-1], folded[2:]
    narrow = (second != 0) & (np.maximum(np.maximum(first, second), third) < WIDE)
    words = _packed(first, second, third * narrow, folded_owners[:-2])

    near = np.flatnonzero(marks[:-1] | marks[1:])  # for keywords that are matched as typed
    as_typed = _packed(symbols[near], symbols[near + 1], np.zeros(len(near), np.uint16), owners[near])

    pairs = np.concatenate((words, as_typed))
    pairs.sort()
    return pairs[_differs_from_previous(pairs)]


def _packed(*columns: NDArray[np.uint16]) -> NDArray[np.uint64]:
    """Four 16-bit columns as one number, leaving out the grams that start at a space."""
    table = np.stack(columns[::-1], axis=1).astype("<u2", copy=False)
    packed: NDArray[np.uint64] = table.view("<u8").ravel()[columns[0] != 0]
    return packed


def _differs_from_previous(values: NDArray[np.uint64]) -> NDArray[np.bool_]:
    differs = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs


def _classes(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    classes = _CLASSES[codes]
    if classes.all():
        return classes
    for code in np.unique(codes[classes == 0]).tolist():
        _CLASSES[code] = _SPACE if chr(code).isspace() else _LETTER if fold(chr(code)) else _MARK
    return _CLASSES[codes]


def _add_prefixes(postings: _ByKey) -> None:
    """A shorter gram is held wherever a longer one that starts with it is."""
    for dropped_bits in (16, 32):
        longer: dict[int, list[BitMap]] = {}
        for key, bitmap in postings.items():
            if bool(key & 0xFFFF) == (dropped_bits == 16):
                longer.setdefault(key >> dropped_bits << dropped_bits, []).append(bitmap)
        for key, bitmaps in longer.items():
            postings[key] = BitMap.union(postings.get(key, BitMap()), *bitmaps)
