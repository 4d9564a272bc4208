"""Adds up weighted bitmaps, and lists the entries by their sums, highest first."""

from collections.abc import Iterable, Iterator

from pyroaring import BitMap


def tiers(addends: Iterable[tuple[int, BitMap]]) -> Iterator[tuple[int, BitMap]]:
    """Yield each sum above 0, highest first, with its entries. A `(bit, bitmap)` adds `2 ** bit`.

    The sums are kept in binary, a bitmap for each digit, so the work does not depend on how many different
    sums there are. No addend is changed.
    """
    digits: dict[int, BitMap] = {}
    for bit, carry in addends:
        while carry:
            digit = digits.get(bit)
            if digit is None:
                digits[bit] = carry
                break
            digits[bit], carry = digit ^ carry, digit & carry
            bit += 1
    ordered = sorted(digits.items(), reverse=True)
    for place, (bit, members) in enumerate(ordered):
        for _, higher in ordered[:place]:
            members = members - higher
        if members:
            yield from _split(1 << bit, members, ordered[place + 1 :])


def _split(total: int, members: BitMap, digits: list[tuple[int, BitMap]]) -> Iterator[tuple[int, BitMap]]:
    """Divide members that have `total` so far by the remaining binary digits, the highest sum first."""
    for place, (bit, digit) in enumerate(digits):
        if high := members & digit:
            yield from _split(total + (1 << bit), high, digits[place + 1 :])
            members = members - high
            if not members:
                return
    yield total, members
