"""The terms that `search` compares: word stems, the parts of identifiers, CJK characters and their pairs."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from operator import add
from typing import NamedTuple
from unicodedata import category

from memidx.core.text import encodable, normalized
from memidx.index.search.languages import Language, is_latin, language_of, possible_stems, stem_by_script
from memidx.index.search.vocabulary import (
    ACTIVITY_WORDS,
    BASE_FORMS,
    QUESTION_WORDS,
    SYNONYMS,
)

JOINING_MARKS = "_+#"  # the only punctuation that a term can hold

_FAMILY_LETTERS = 5  # stems that agree this far are taken to be related: `postgres`, `postgresql`
_SHORTEST_FAMILY = 4  # one less if the language is known, since the stem is then no guess
_LONGEST_TERM = 48
_REMEMBERED_WORDS = 150_000
_OVERLAP_WEIGHT = 0.7  # the weight of a term that overlaps others: an identifier, a CJK character or pair

# Scripts written without spaces, or with particles attached: Thai, Lao, Burmese, Khmer, kana, Han, Hangul.
_UNSPACED = (
    r"\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    r"\U00020000-\U000323af"
)
_SEPARATORS = r"\x00-\x22\x24-\x2a,:-@\[-^`{-\xa9\u2000-\u206f\u3000-\u303f！（），：；？"
# These two take milliseconds to compile, so ASCII text, which is all that most hooks see, never uses them.
_UNSPACED_RUN = f"[{_UNSPACED}]+"
_SPACED_WORD = f"[^{_UNSPACED}{_SEPARATORS}]+"
_ASCII_WORDS = bytes(code if chr(code).isalnum() or chr(code) in "./-_+#" else 32 for code in range(256))
_ascii_parts = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+").findall
# Unicode does not take these letters apart into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("ıđĐðÐłŁøØħĦ", "idDdDlLoOhH", strict=True))
    | {"ß": "ss", "ẞ": "SS", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe"}
)


class Term(NamedTuple):
    """One word, identifier, character or pair of characters that a question asks for."""

    text: str
    weight: float = 1.0
    family: str | None = None  # other terms that start with this count too, for less
    synonyms: tuple[str, ...] = ()  # and so do these
    is_literal: bool = False  # `text` is looked for as it stands, since it holds no word
    overlaps: tuple[str, ...] = ()  # the question's terms that every text with this one holds too


def _term_of(word: str) -> str:
    """Return the stem that all forms of the word share."""
    word = word[:_LONGEST_TERM].lower()
    return stem_by_script(BASE_FORMS.get(word, word))


@cache
def _synonyms() -> dict[str, tuple[str, ...]]:
    """Return the stems that count as synonyms of each stem."""
    groups = [tuple(map(_term_of, group)) for group in SYNONYMS]
    return {stem: tuple(other for other in group if other != stem) for group in groups for stem in group}


def _spaced_words(text: str) -> list[str]:
    """Return the words and identifiers of the scripts that are written with spaces."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return re.findall(_SPACED_WORD, text)


def _unspaced_runs(text: str) -> list[str]:
    """Return each unbroken run of characters of the scripts that are written without spaces."""
    return [] if text.isascii() else re.findall(_UNSPACED_RUN, text)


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
    if text.isascii():
        return text
    # The mark of й stays: Russian endings depend on it.
    bare = re.sub("(?!(?<=[иИ])\u0306)[\u0300-\u036f]", "", normalized("NFKD", text))
    return normalized("NFC", bare).translate(_PLAIN_LETTERS)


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
        return " ".join(map(_terms_of_word, _spaced_words(text)))
    text = normalized("NFC", text)
    terms = list(map(_terms_of_word, _spaced_words(text)))
    for characters in map(list, _unspaced_runs(text)):
        terms += characters
        terms += map(add, characters, characters[1:])
    return " ".join(terms)


def question_terms(question: str) -> list[Term]:
    """Return the question's distinct terms. "What", "the" and the like count only if there are no others."""
    question = encodable(question)
    asked = _telling_terms(question) or _mentioned_terms(question, Language("english", frozenset()))
    if not asked:
        return [Term(symbols, is_literal=True) for symbols in dict.fromkeys(question.split())]
    repeats: dict[str, list[Term]] = {}
    for term in asked:
        repeats.setdefault(term.text, []).append(term)
    return [term._replace(weight=term.weight * (1 + len(more)) ** 0.5) for term, *more in repeats.values()]


def has_subject(question: str) -> bool:
    """Return whether a lower-case question says more than "what did we work on?" does."""
    rest = re.sub(ACTIVITY_WORDS, " ", _without_question_words(encodable(question)))
    return any(not term.overlaps for term in _telling_terms(rest))


def _without_question_words(question: str) -> str:
    if "n't" in question or "n’t" in question:  # or the `didn` of "why didn't we" would count as a rare word
        question = re.sub(r"\b[A-Za-z]+n['’]t\b", " ", question)
    return question if question.isascii() else re.sub(QUESTION_WORDS, " ", question)


def _telling_terms(question: str) -> list[Term]:
    """Return a term for each mention of a word that is not a function word of the question's language."""
    words = _spaced_words(_without_accents(question).lower())
    return _mentioned_terms(_without_question_words(question), language_of(words))


def _mentioned_terms(question: str, language: Language) -> list[Term]:
    """Return a term for each mention of a word that is not among the given function words."""
    plain, ignored = _without_accents(question), language.function_words
    accented = _accented_words(question)
    is_all_capitals = plain.isupper()
    asked = []
    for run in _unspaced_runs(plain):
        asked += [Term(char, _OVERLAP_WEIGHT) for char in run if char not in ignored]
        asked += [Term(one + two, _OVERLAP_WEIGHT, overlaps=(one, two)) for one, two in pairwise(run)]
    for word in _spaced_words(plain):
        parts = _split_word(word)
        for part in parts:
            is_acronym = len(part) > 1 and part.isupper() and not is_all_capitals  # `IT`, `US`
            lowered = part[:_LONGEST_TERM].lower()
            if is_acronym or lowered not in ignored:
                asked.append(_word_term(lowered, accented.get(lowered, lowered), language.name))
        if whole := _identifier_term(word, parts):
            asked.append(Term(whole, _OVERLAP_WEIGHT))
    return asked


def _accented_words(question: str) -> dict[str, str]:
    """Return the question's words that have accents, in lower case, by their spelling without them."""
    if question.isascii():
        return {}
    words = _spaced_words(normalized("NFC", question.lower()))
    parts = [part for word in words if not word.isascii() for part in _split_word(word)]
    return {_without_accents(part): part for part in parts}


@lru_cache(maxsize=4096)
def _word_term(word: str, as_typed: str, language: str | None) -> Term:
    """Return the term for a lower-case word, with the family that its other forms belong to."""
    stem = _term_of(word)
    synonyms = _synonyms().get(stem, ())
    if not stem.isalpha():
        return Term(stem, synonyms=synonyms)
    starts = [stem] if len(stem) >= _SHORTEST_FAMILY else []
    if language == "english" and as_typed != word:
        language = None
    if language != "english" and is_latin(word):
        shortest = _SHORTEST_FAMILY - 1 if language else _SHORTEST_FAMILY
        others = [_without_accents(other) for other in possible_stems(as_typed, language)]
        others = [other for other in others if len(other) >= shortest]
        starts += [other for other in others if stem.startswith(other)]
        if language:  # a stem may differ inside: Dutch `huizen`, `huis`
            synonyms += tuple(_term_of(other) for other in others if not word.startswith(other))
    family = min(starts, key=len)[:_FAMILY_LETTERS] if starts else None
    return Term(stem, family=family, synonyms=synonyms)
