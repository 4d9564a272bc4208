"""The short pieces of text that `find` looks up. Each entry that holds a keyword holds all its grams.

A gram is up to three characters with no space; up to two if one is Chinese, Japanese or Korean, whose
words are shorter and whose characters are many. Its key holds its characters, 16 bits each.
"""

from zlib import crc32

from memidx.rules.folding import fold

WIDE = "\u2e80"
ASTRAL_BASE, ASTRAL_MASK = 0xD800, 0x7FF  # characters past 16 bits share the surrogates' unused codes
_ENOUGH = 6  # more grams cost more than the few candidates that they rule out


def grams_of(word: str) -> list[str]:
    """Enough grams to cover a folded keyword."""
    size = len(word)
    if size <= 2:
        return [word]
    if word.isascii():
        grams = [word[start : start + 3] for start in range(0, size - 3, 2)]
        grams.append(word[-3:])
    else:
        threes = (word[start : start + 3] for start in range(size - 1))
        grams = [three if max(three) < WIDE else three[:2] for three in threes]
    return grams if len(grams) <= _ENOUGH else grams[: _ENOUGH - 1] + grams[-1:]


def grams_of_literal(typed: str) -> list[str]:
    """For a keyword matched as typed: its folded words' grams, and each mark with its neighbours."""
    grams = [gram for word in fold(typed).split() for gram in grams_of(word)]
    for word in typed.split():
        pairs = [word[start : start + 2] for start in range(len(word) - 1)] or [word]
        grams += [pair for pair in pairs if len(fold(pair)) < len(pair)]
    return list(dict.fromkeys(grams))[: 2 * _ENOUGH]


def key_of(gram: str) -> int:
    key = 0
    for code in map(ord, gram):
        key = key << 16 | (code if code <= 0xFFFF else ASTRAL_BASE + (code & ASTRAL_MASK))
    return key << 16 * (3 - len(gram))


def facet_key(facet: str, value: str) -> int:
    """The key of the list of all entries with this `project` or `topic`. Values may share one."""
    return -1 - crc32(f"{facet} {value}".encode())
