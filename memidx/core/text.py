"""Normalizing text, so that two spellings of one thing compare equal."""

import re
from functools import lru_cache
from typing import Literal
from unicodedata import category, normalize

BOM = "\ufeff"

_ASCII_PUNCTUATION = bytes(code for code in range(128) if category(chr(code))[0] == "P")


class _WithoutPunctuation(dict[int, int | None]):
    """A `str.translate` table filled as characters are met: listing all of Unicode takes 100 ms."""

    def __missing__(self, code: int) -> int | None:
        kept = self[code] = None if category(chr(code))[0] == "P" else code
        return kept


_WITHOUT_PUNCTUATION = _WithoutPunctuation()


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Return the text in a Unicode normal form, in linear time.

    `unicodedata.normalize` takes the square of a run of combining marks, so long runs are cut up.
    """
    if form == "NFKC" and not text.isascii():  # without these, most Chinese passes the quick check
        text = (
            text.replace("，", ",")
            .replace("：", ":")
            .replace("；", ";")
            .replace("（", "(")
            .replace("）", ")")
        )
    if len(text) < 2000:
        return normalize(form, text)
    pieces = re.split(r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){100})", text)
    return "".join(normalize(form, piece) for piece in pieces)


def without_bom(text: str) -> str:
    """Return the text without the byte order marks that Windows programs put in front."""
    return text.lstrip(BOM)


def with_bom_of(original: str, edited: str) -> str:
    """Return the edited text with a byte order mark in front if the original had one."""
    return BOM + edited if original.startswith(BOM) else edited


def encodable(text: str) -> str:
    """Replace lone surrogates, which is what stray bytes in an argument become, with U+FFFD."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def normalize_text(text: str) -> str:
    """Return the text in NFKC and lower case, with single spaces. Punctuation is kept."""
    return " ".join(normalized("NFKC", text).lower().split())


def fold(text: str) -> str:
    """Return the text in NFKC and lower case, with single spaces and no punctuation."""
    if text.isascii():
        bare = text.encode().lower().translate(None, _ASCII_PUNCTUATION).decode()
    else:
        bare = normalized("NFKC", text).lower().translate(_WITHOUT_PUNCTUATION)
    return " ".join(bare.split())


def as_whole_words(text: str) -> str:
    """Return a pattern for the text with any spacing, by which `Use Go` is not a part of `Use Google`."""
    words = text.split()
    pattern = r"\s+".join(map(re.escape, words))
    first, last = words[0][0], words[-1][-1]
    if first.isascii() and first.isalnum():
        pattern = r"(?<![A-Za-z0-9])" + pattern
    if last.isascii() and last.isalnum():
        pattern += r"(?![A-Za-z0-9])"
    return pattern


# The marks that tell names apart: `C#` and `C`, `A*` and `A`, `.NET` and `net`, `3.1.1` and `3.11`.
_TELLING_MARKS = r"(?<=[a-z])[#*](?![a-z0-9])|(?<![\w.])\.(?=[a-z])|(?<=[0-9])[-._ ](?=[0-9])"


@lru_cache(maxsize=4096)
def topic_key(topic: str | None) -> str:
    """Return a key that is equal for `indent-style` and `Indent Style`, but not for `C` and `C#`."""
    text = normalize_text(topic or "")
    marks = re.findall(_TELLING_MARKS, text)
    if not marks:
        return letters_of(text)
    first, *rest = map(letters_of, re.split(_TELLING_MARKS, text))
    return first + "".join(
        (mark if mark in "#*" else ".") + part for mark, part in zip(marks, rest, strict=True)
    )


@lru_cache(maxsize=4096)
def letters_of(text: str) -> str:
    """Return the text folded and without spaces."""
    return fold(text).replace(" ", "")


def fact_hash(topic: str | None, content: str) -> str:
    """Return the hash by which the journal knows a fact, ignoring case and all punctuation."""
    from hashlib import sha256  # slow to import, and hooks rarely need it

    return sha256(f"{letters_of(topic or '')}\0{fold(content)}".encode()).hexdigest()


_CJK = r"\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff"
# A mark is sentence punctuation where it closes a word and does not run into the next one.
_SENTENCE_MARKS = (
    rf"(?<=[\w)\]`'\"”’%#+])[.,;:!?]+(?= |$|[{_CJK}])|(?<=[{_CJK}])[.,;:!?]+(?![\da-z=/])"
    rf"|(?<=[{_CJK}])[,;:!?]|(?<=[a-z]),(?=[a-z])|[。、]"
)
# Spacing matters between two words or numbers (`1 5`), and before a mark that starts one (`rm .x`, `a -b`).
_MEANINGLESS_SPACE = (
    rf"(?<=[{_CJK}]) | (?=[{_CJK}])|(?<=[=<>(,]) | (?=[=<>(),]|!=)|(?<=\d) (?=[a-z])|(?<=[a-z]) (?=\d)"
)
# What `normalize_text` loses though it has meaning: the case of an option (`-d`, `-D`), and an exponent.
_KEPT_AS_TYPED = r"(?<![A-Za-z\d-])-[a-z]*[A-Z][A-Za-z]*|(?<=\d)[\u00b2\u00b3\u00b9\u2070-\u207b]+"


def fact_key(content: str) -> str:
    """Return a key that is equal for two spellings of one fact's content.

    When in doubt the keys differ, since one of two equal facts is dropped.
    """
    text = " ".join(re.sub(_SENTENCE_MARKS, " ", normalize_text(content).replace("’", "'")).split())
    indents = re.findall(r"\n[ \t]*", content)  # only code has lines, and there they carry meaning
    return "\0".join([re.sub(_MEANINGLESS_SPACE, "", text), *re.findall(_KEPT_AS_TYPED, content), *indents])


def merged_spans(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the spans in order, with those that overlap made one."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged:
            last_start, last_end = merged[-1]
            if start < last_end:
                merged[-1] = last_start, max(last_end, end)
                continue
        merged.append((start, end))
    return merged


def around_spans(text: str, spans: list[tuple[int, int]]) -> list[str]:
    """Return the parts of the text before, between and after the spans. Spans that overlap count as one."""
    parts, done = [], 0
    for start, end in merged_spans(spans):
        parts.append(text[done:start])
        done = end
    return [*parts, text[done:]]
