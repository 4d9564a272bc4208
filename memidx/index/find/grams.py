"""The short pieces of text that `find` looks up. Each entry that holds a keyword holds all its grams.

A gram is up to three characters with no space; up to two if one is Chinese, Japanese or Korean, whose
words are shorter and whose characters are many. Its key holds its characters, 16 bits each.
"""

from zlib import crc32

from memidx.core.text import fold

WIDE = 0x2E80
ASTRAL_BASE, ASTRAL_MASK = 0xD800, 0x7FF  # characters past 16 bits share the surrogates' unused codes
NEEDS_MASKING = 1 << 59  # the key of the list of entries that masking changes; no gram or word has it
_ENOUGH = 4  # more grams cost more than the few candidates that they rule out


def keys_of(word: str) -> list[int]:
    """Return the keys of enough grams to cover a folded keyword."""
    codes = [code if code <= 0xFFFF else ASTRAL_BASE + (code & ASTRAL_MASK) for code in map(ord, word)]
    size = len(codes)
    if size <= 2:
        return [codes[0] << 32 | (codes[1] << 16 if size == 2 else 0)]
    if max(codes) < WIDE:
        step = max(2, (size - 2) // (_ENOUGH - 1))
        return [
            codes[n] << 32 | codes[n + 1] << 16 | codes[n + 2] for n in (*range(0, size - 3, step), size - 3)
        ]
    threes = zip(codes, codes[1:], [*codes[2:], 0], strict=False)
    return [a << 32 | b << 16 | (c if max(a, b, c) < WIDE else 0) for a, b, c in threes][: 2 * _ENOUGH]


def keys_of_literal(typed: str) -> list[int]:
    """Return the keys for a keyword matched as typed: its words' grams, and its punctuation's."""
    pieces = fold(typed).split()
    for word in typed.split():
        pairs = [word[start : start + 2] for start in range(len(word) - 1)] or [word]
        pieces += [pair for pair in pairs if len(fold(pair)) < len(pair)]
    return list(dict.fromkeys(key for piece in pieces for key in keys_of(piece)))[: 4 * _ENOUGH]


def word_key(word: str) -> int | None:
    """Return the key of a whole word's own list, or None if it cannot have one. No two words share one."""
    return 1 << 60 | int(word, 36) if 4 <= len(word) <= 11 and word.isascii() and word.isalpha() else None


def facet_key(facet: str, value: str) -> int:
    """Return the key of the list of all entries with this `project` or `topic`. Values may share one."""
    return -1 - crc32(f"{facet} {value}".encode())
