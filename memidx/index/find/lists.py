"""For each gram, the facts that hold it.

Most grams are held by only a few facts. Making a bitmap of each would take much of a build's time, so
their lists stay in arrays.
"""

from array import array
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from memidx.index.arrays import changes

PLACE_BITS = 16  # a pair is `gram key << PLACE_BITS | place of the text in its batch`
Pairs = NDArray[np.uint64]
Keys = NDArray[np.uint64]
Positions = NDArray[np.uint32]

_LONG_IN_A_BATCH, _LONG = 8, 64
_SHORTER = (16, 32)  # the bits to drop from a key, for the grams of two characters and of one
_MOST_UNSORTED = 16  # parts of `_rare`; sorting them all at the end would double a large build's memory


class Lists:
    """The positions of the facts that hold each gram. Call `add` for each batch, `finish`, then read."""

    def __init__(self) -> None:
        self.long: dict[int, BitMap] = {}
        self.short: dict[int, bytes] = {}  # 32-bit positions, in no order
        self._rare: list[tuple[Keys, Positions]] = [(np.zeros(0, np.uint64), np.zeros(0, np.uint32))]

    def add(self, pairs: Pairs, positions: Positions) -> None:
        """Take in a batch's pairs, also under the shorter grams that each starts with. Sorts `pairs`."""
        rare = self._take(pairs, positions)
        dropped = [np.uint64(((1 << bits) - 1) << PLACE_BITS) for bits in _SHORTER]
        self._take(np.concatenate([rare[rare & bits != 0] & ~bits for bits in dropped]), positions)
        if len(self._rare) > _MOST_UNSORTED:
            self._gather()

    def finish(self) -> None:
        """Complete the shorter grams' bitmaps, and fill `short` with the lists that have no bitmap."""
        for bits in _SHORTER:
            longer: dict[int, list[BitMap]] = {}
            for key, bitmap in self.long.items():
                if bool(key & 0xFFFF) == (bits == _SHORTER[0]):
                    longer.setdefault(key >> bits << bits, []).append(bitmap)
            for key, bitmaps in longer.items():
                self.long[key] = BitMap.union(self.long.get(key, BitMap()), *bitmaps)
        self._gather()
        keys, holders = self._rare.pop()
        firsts, counts = _runs(keys)
        spans = map(slice, (4 * firsts).tolist(), (4 * (firsts + counts)).tolist())
        self.short = dict(zip(keys[firsts].tolist(), map(holders.tobytes().__getitem__, spans), strict=True))

    def put(self, key: int, holders: "array[int]") -> None:
        """Add positions to the list of a key that is not a gram's, such as a topic's."""
        if key in self.long or len(holders) >= _LONG:
            self.long[key] = self.get(key) | BitMap(holders)
            self.short.pop(key, None)
        else:
            self.short[key] = self.short.get(key, b"") + holders.tobytes()

    def get(self, key: int) -> BitMap:
        """Return the positions listed under a key."""
        return self.long.get(key) or BitMap(array("I", self.short.get(key, b"")))

    def __iter__(self) -> Iterator[int]:
        return iter((*self.long, *self.short))

    def _take(self, pairs: Pairs, positions: Positions) -> Pairs:
        """Add the pairs to the lists, and return those that went into no bitmap."""
        pairs.sort()
        keys, holders = pairs >> np.uint64(PLACE_BITS), positions[pairs.astype(np.uint16)]
        return pairs[self._split(keys, holders, _LONG_IN_A_BATCH, np.zeros(0, np.uint64))]

    def _gather(self) -> None:
        """Join the parts of `_rare`, and move to bitmaps the lists that have one or are now long."""
        keys, holders = map(np.concatenate, zip(*self._rare, strict=True))
        self._rare = []
        order = keys.argsort(kind="stable")  # which merges the sorted parts
        self._split(keys[order], holders[order], _LONG, np.fromiter(self.long, np.uint64))

    def _split(self, keys: Keys, holders: Positions, long: int, long_keys: Keys) -> NDArray[np.intp]:
        """Put the holders of sorted `keys` in bitmaps or in `_rare`; return the indices of the latter."""
        firsts, counts = _runs(keys)
        is_long = (counts >= long) | np.isin(keys[firsts], long_keys, assume_unique=True)
        buffer = array("I")  # which pyroaring takes in whole
        buffer.frombytes(holders.data.cast("B"))
        starts, ends = firsts[is_long], (firsts + counts)[is_long]
        for key, start, end in zip(keys[starts].tolist(), starts.tolist(), ends.tolist(), strict=True):
            if key in self.long:
                self.long[key].update(buffer[start:end])
            else:
                self.long[key] = BitMap(buffer[start:end], optimize=False)
        rare = np.flatnonzero((~is_long).repeat(counts))
        self._rare.append((keys[rare], holders[rare]))
        return rare


def _runs(values: Keys) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return where each run of equal values starts, and its length."""
    firsts = np.flatnonzero(changes(values))
    return firsts, np.diff(firsts, append=len(values))
