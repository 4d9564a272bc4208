"""Word forms in the languages that Snowball covers.

A word's script is plain to see, so a word in Cyrillic, Greek and the like is stemmed when it is stored. Which
language a word in Latin letters belongs to is not, so it is stored with its English stem, and a question
widens it to the start that its forms share in the question's language.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple
from unicodedata import name as character_name

from Stemmer import Stemmer, algorithms  # type: ignore[import-not-found]

from memidx.index.search.vocabulary import FUNCTION_WORDS, OTHER_FUNCTION_WORDS

_LANGUAGE_OF_SCRIPT = {
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "HEBREW": "yiddish",
    "TAMIL": "tamil",
}
_LEAST_CLUES = 2  # one word proves nothing: `du` is French, but it is also a command


class Language(NamedTuple):
    """What a question's function words say about its language."""

    name: str | None  # Snowball's name for it, or None if they do not tell
    function_words: frozenset[str]


def language_of(words: Iterable[str]) -> Language:
    """Return the language that has the most function words among these, in lower case and without accents."""
    distinct = set(words)
    english_clues = len(distinct & FUNCTION_WORDS)
    clues = {name: len(distinct & known) for name, known in OTHER_FUNCTION_WORDS.items()}
    best = max(clues, key=clues.__getitem__)
    if english_clues > clues[best]:
        return Language("english", FUNCTION_WORDS)
    if clues[best] >= _LEAST_CLUES and clues[best] > english_clues:
        return Language(best, FUNCTION_WORDS | OTHER_FUNCTION_WORDS[best])
    return Language(None, FUNCTION_WORDS)


def stem_by_script(word: str) -> str:
    """Return a lower-case word's stem in the main language of its script, which for Latin is English."""
    language = "english" if word.isascii() else _language_of_script(word[0])
    stem: str = _stemmer(language).stemWord(word)
    return stem or word


def is_latin(word: str) -> bool:
    """Return whether the word starts with a Latin letter."""
    return character_name(word[0], "").startswith("LATIN")


def possible_stems(word: str, language: str | None) -> set[str]:
    """Return a lower-case Latin word's stem in the language, or its stems in all of them if that is None."""
    return {stemmer.stemWord(word) for stemmer in _latin_stemmers(language)}


def _language_of_script(letter: str) -> str:
    script = character_name(letter, "").partition(" ")[0]
    return _LANGUAGE_OF_SCRIPT.get(script, "english")


@cache
def _latin_stemmers(language: str | None) -> Sequence[Stemmer]:
    wanted = {language} if language else OTHER_FUNCTION_WORDS.keys() - _LANGUAGE_OF_SCRIPT.values()
    return [_stemmer(name) for name in algorithms() if name in wanted]  # an older PyStemmer has fewer


@cache
def _stemmer(language: str) -> Stemmer:
    return Stemmer(language, maxCacheSize=0)
