"""The terms that `search` compares: word stems, the parts of identifiers, CJK characters and their pairs."""

import re
from operator import add
from typing import NamedTuple
from unicodedata import category

from Stemmer import Stemmer  # type: ignore[import-not-found]

from memidx.core.text import encodable, normalized
from memidx.index.search.vocabulary import BASE_FORMS, FUNCTION_WORDS, QUESTION_WORDS, SYNONYMS

JOINING_MARKS = "_+#"  # the only punctuation that a term can hold

_FAMILY_LETTERS = 5  # stems that agree this far are taken to be related: `postgres`, `postgresql`
_LONGEST_TERM = 48
_REMEMBERED_WORDS = 150_000
_LESSER = 0.7  # the weight of a term that overlaps others: a whole identifier, one CJK character

# Scripts written without spaces, or with particles attached: Thai, Lao, Burmese, Khmer, kana, Han, Hangul.
_UNSPACED = (
    r"\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    r"\U00020000-\U000323af"
)
_SEPARATORS = r"\x00-\x22\x24-\x2a,:-@\[-^`{-\xa9\u2000-\u206f\u3000-\u303f！（），：；？"
_runs = re.compile(f"[{_UNSPACED}]+").findall
_words = re.compile(f"[^{_UNSPACED}{_SEPARATORS}]+").findall
_ASCII_WORDS = bytes(code if chr(code).isalnum() or chr(code) in "./-_+#" else 32 for code in range(256))
_ascii_parts = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+").findall
_stem = Stemmer("english", 0).stemWord

_SYNONYM_STEMS = [tuple(map(_stem, group)) for group in SYNONYMS]
_ALIKE = {stem: tuple(x for x in group if x != stem) for group in _SYNONYM_STEMS for stem in group}


class Term(NamedTuple):
    """What a question asks for."""

    text: str
    weight: float = 1.0
    family: str | None = None  # other terms that start with this count too, for less
    synonyms: tuple[str, ...] = ()  # and so do these
    is_literal: bool = False  # `text` is looked for as it stands, since it holds no word


def _term_of(word: str) -> str:
    word = word[:_LONGEST_TERM].lower()
    stem: str = _stem(BASE_FORMS.get(word, word))
    return stem


def _parts(word: str) -> list[str]:
    if word.isascii():
        return _ascii_parts(word)
    pieces = "".join(char if category(char)[0] in "LMN" else " " for char in word).split()
    return [part for piece in pieces for part in (_ascii_parts(piece) if piece.isascii() else [piece])]


def _whole(word: str, parts: list[str]) -> str | None:
    """One term for all of an identifier, so `node.js` is `NodeJS`; but `1.5` is not `15`, nor `C++` `C`."""
    if len(parts) > 1:
        return _term_of(("_" if parts[0].isdigit() else "").join(parts))
    if parts and (bare := word.strip("./-_")).endswith(("++", "#")):
        return _term_of(parts[0]) + ("#" if bare[-1] == "#" else "++")
    return None


def _plain(text: str) -> str:
    """Without accents, ligatures or wide forms."""
    return normalized("NFC", re.sub("[\u0300-\u036f]", "", normalized("NFKD", text)))


class _Words(dict[str, str]):
    """Each word's terms, worked out once: most of any text is words that were met before."""

    def __missing__(self, word: str) -> str:
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        if not word.isascii() and (plain := _plain(word)) != word:
            terms = terms_of(plain)
        elif (parts := _parts(word)) == [word]:
            terms = _term_of(word)
        else:
            terms = " ".join([*map(self.__getitem__, parts), _whole(word, parts) or ""])
        if len(word) <= 2 * _LONGEST_TERM:
            self[word] = terms
        return terms


_terms_of_word = _Words().__getitem__


def terms_of(text: str) -> str:
    """The terms of a stored text, with spaces between them."""
    if text.isascii():
        return " ".join(map(_terms_of_word, text.encode().translate(_ASCII_WORDS).decode().split()))
    text = normalized("NFC", text)
    terms = list(map(_terms_of_word, _words(text)))
    for characters in map(list, _runs(text)):
        terms += characters
        terms += map(add, characters, characters[1:])
    return " ".join(terms)


def question_terms(question: str) -> list[Term]:
    """Each once. Words such as "what" and "the" count only if there are no others."""
    question = encodable(question)
    plain = _plain(question)
    asked = _asked(re.sub(QUESTION_WORDS, " ", plain), FUNCTION_WORDS) or _asked(plain, frozenset())
    if not asked:
        return [Term(symbols, is_literal=True) for symbols in dict.fromkeys(question.split())]
    repeats: dict[str, list[Term]] = {}
    for term in asked:
        repeats.setdefault(term.text, []).append(term)
    return [term._replace(weight=term.weight * (1 + len(more)) ** 0.5) for term, *more in repeats.values()]


def _asked(question: str, idle: frozenset[str]) -> list[Term]:
    asked = []
    for run in _runs(question):
        asked += [Term(char, _LESSER) for char in run if char not in idle]
        asked += map(Term, map(add, run, run[1:]))
    for word in _words(question):
        parts = _parts(word)
        for part in parts:
            is_acronym = len(part) > 1 and part.isupper() and not question.isupper()  # `IT`, `US`
            if is_acronym or part.lower() not in idle:
                stem = _term_of(part)
                family = stem[:_FAMILY_LETTERS] if stem.isalpha() and len(stem) > 3 else None
                asked.append(Term(stem, 1, family, _ALIKE.get(stem, ())))
        if whole := _whole(word, parts):
            asked.append(Term(whole, _LESSER))
    return asked
