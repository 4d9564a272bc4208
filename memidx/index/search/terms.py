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
_OVERLAP_WEIGHT = 0.7  # the weight of a term that overlaps others: a whole identifier, one CJK character

# Scripts written without spaces, or with particles attached: Thai, Lao, Burmese, Khmer, kana, Han, Hangul.
_UNSPACED = (
    r"\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    r"\U00020000-\U000323af"
)
_SEPARATORS = r"\x00-\x22\x24-\x2a,:-@\[-^`{-\xa9\u2000-\u206f\u3000-\u303f！（），：；？"
_unspaced_runs = re.compile(f"[{_UNSPACED}]+").findall
_spaced_words = re.compile(f"[^{_UNSPACED}{_SEPARATORS}]+").findall
_ASCII_WORDS = bytes(code if chr(code).isalnum() or chr(code) in "./-_+#" else 32 for code in range(256))
_ascii_parts = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+").findall
_stem = Stemmer("english", 0).stemWord

_SYNONYM_STEMS = [tuple(map(_stem, group)) for group in SYNONYMS]
_SYNONYMS_OF = {stem: tuple(x for x in group if x != stem) for group in _SYNONYM_STEMS for stem in group}


class Term(NamedTuple):
    """One word, identifier, character or pair of characters that a question asks for."""

    text: str
    weight: float = 1.0
    family: str | None = None  # other terms that start with this count too, for less
    synonyms: tuple[str, ...] = ()  # and so do these
    is_literal: bool = False  # `text` is looked for as it stands, since it holds no word


def _term_of(word: str) -> str:
    """Return the stem that all forms of the word share."""
    word = word[:_LONGEST_TERM].lower()
    stem: str = _stem(BASE_FORMS.get(word, word))
    return stem


def _split_word(word: str) -> list[str]:
    """Split a word at punctuation, digits and changes of case."""
    if word.isascii():
        return _ascii_parts(word)
    pieces = "".join(char if category(char)[0] in "LMN" else " " for char in word).split()
    return [part for piece in pieces for part in (_ascii_parts(piece) if piece.isascii() else [piece])]


def _identifier_term(word: str, parts: list[str]) -> str | None:
    """Return one term for a whole identifier, or None for an ordinary word.

    `node.js` and `NodeJS` get the same term, but `1.5` and `15` do not, nor do `C++` and `C`.
    """
    if len(parts) > 1:
        return _term_of(("_" if parts[0].isdigit() else "").join(parts))
    if parts and (bare := word.strip("./-_")).endswith(("++", "#")):
        return _term_of(parts[0]) + ("#" if bare[-1] == "#" else "++")
    return None


def _without_accents(text: str) -> str:
    """Return the text without accents, ligatures or wide forms."""
    return normalized("NFC", re.sub("[\u0300-\u036f]", "", normalized("NFKD", text)))


class _TermCache(dict[str, str]):
    """Remembers each word's terms, because most of any text is words that were met before."""

    def __missing__(self, word: str) -> str:
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        if not word.isascii() and (plain := _without_accents(word)) != word:
            terms = terms_of(plain)
        elif (parts := _split_word(word)) == [word]:
            terms = _term_of(word)
        else:
            terms = " ".join([*map(self.__getitem__, parts), _identifier_term(word, parts) or ""])
        if len(word) <= 2 * _LONGEST_TERM:
            self[word] = terms
        return terms


_terms_of_word = _TermCache().__getitem__


def terms_of(text: str) -> str:
    """Return the terms of a stored text, with spaces between them."""
    if text.isascii():
        return " ".join(map(_terms_of_word, text.encode().translate(_ASCII_WORDS).decode().split()))
    text = normalized("NFC", text)
    terms = list(map(_terms_of_word, _spaced_words(text)))
    for characters in map(list, _unspaced_runs(text)):
        terms += characters
        terms += map(add, characters, characters[1:])
    return " ".join(terms)


def question_terms(question: str) -> list[Term]:
    """Return the question's distinct terms. "What", "the" and the like count only if there are no others."""
    question = encodable(question)
    plain = _without_accents(question)
    asked = _mentioned_terms(re.sub(QUESTION_WORDS, " ", plain), FUNCTION_WORDS) or _mentioned_terms(
        plain, frozenset()
    )
    if not asked:
        return [Term(symbols, is_literal=True) for symbols in dict.fromkeys(question.split())]
    repeats: dict[str, list[Term]] = {}
    for term in asked:
        repeats.setdefault(term.text, []).append(term)
    return [term._replace(weight=term.weight * (1 + len(more)) ** 0.5) for term, *more in repeats.values()]


def _mentioned_terms(question: str, ignored: frozenset[str]) -> list[Term]:
    """Return a term for each mention of a word that is not ignored."""
    asked = []
    for run in _unspaced_runs(question):
        asked += [Term(char, _OVERLAP_WEIGHT) for char in run if char not in ignored]
        asked += map(Term, map(add, run, run[1:]))
    for word in _spaced_words(question):
        parts = _split_word(word)
        for part in parts:
            is_acronym = len(part) > 1 and part.isupper() and not question.isupper()  # `IT`, `US`
            if is_acronym or part.lower() not in ignored:
                stem = _term_of(part)
                family = stem[:_FAMILY_LETTERS] if stem.isalpha() and len(stem) > 3 else None
                asked.append(Term(stem, 1, family, _SYNONYMS_OF.get(stem, ())))
        if whole := _identifier_term(word, parts):
            asked.append(Term(whole, _OVERLAP_WEIGHT))
    return asked
