"""Which facts describe the error with which a command failed."""

import re
from collections.abc import Iterator, Mapping

from memidx.core.shell_text import telling_lines
from memidx.features.briefing.relevance import MOST_FACTS, idle_words
from memidx.index.search.terms import terms_of
from memidx.types import Hit

# `ECONNREFUSED`, `ERR_PNPM_NO_LOCKFILE`, `E0502`, `TS2307`, `ModuleNotFoundError`
_ERROR_NAME = r"(?a)\b(?:E(?!RROR)[A-Z_]{4,}|[A-Z]{1,3}[0-9]{3,5}|(?:[A-Z][a-z]+){2,}(?:Error|Exception))\b"
_WORD = r"[^\W\d_\u2e80-\u9fff]{2,}|[\u2e80-\u9fff]{1}"
_ASCII_WORD = "[a-z]{2,}"  # the same in lower-case ASCII, and it takes no milliseconds to compile
# Paths say where, and not what, went wrong; and every failure has an exit status.
_NOT_THE_ERROR = r"(?<!\S)[^\s/\\]*[/\\]\S*|exit(?:ed with)? (?:code|status)"
_FOLDERS = r"(?<!\S)\S*[/\\]"
_PROGRAM = r"(?:^|[;&|\n])\s*([^\s;&|]+)"
_PHRASE_WORDS = 3
_PHRASE_CHARACTERS = 4  # of Chinese, where a word is mostly two

Phrase = tuple[str, ...]


def about_output(facts: Mapping[str, Hit], command: str, output: str, failed: bool) -> list[str]:
    """Return the keys of the facts that describe the error in a command's output.

    Some hosts do not say whether a command `failed`; then only lines that read like an error count.
    """
    return about_error(facts, command, telling_lines(output, failed))


def about_error(facts: Mapping[str, Hit], command: str, error: str) -> list[str]:
    """Return the keys of the few facts that name the error, or quote it, the closest first.

    Sharing words is not enough, or every failing test would bring each fact about tests. A short quotation,
    such as "no matches found", counts only if the fact also names the program that failed.
    """
    names, idle = set(re.findall(_ERROR_NAME, error)), idle_words()

    def telling(text: str) -> set[str]:
        return {word for word in terms_of(text).split() if word not in idle and word[0].isalpha()}

    typed, of_command = set(_words(command)), telling(re.sub(_FOLDERS, " ", command))
    phrases = {x for x in _phrases(error) if telling(" ".join(x)) and not typed.issuperset(x)}
    programs = telling(" ".join(re.findall(_PROGRAM, re.sub(_FOLDERS, " ", command))))
    if not (names or phrases):
        return []
    longest_words = {max(phrase, key=len) for phrase in phrases}
    strengths = {}
    for key, fact in facts.items():
        named = sum(name in fact.content for name in names)
        # Nearly all facts fail this test, which is far quicker than picking out their words.
        lowered = fact.content.lower()
        if not (named or any(map(lowered.__contains__, longest_words))):
            continue
        said = f" {' '.join(_words(fact.content))} "
        quoted = [phrase for phrase in phrases if f" {' '.join(phrase)} " in said]
        if named or quoted:
            words = telling(f"{fact.topic or ''} {fact.content}")
            if named or len(quoted) > 1 or words & programs or len(telling(" ".join(quoted[0]))) > 2:
                strengths[key] = named + len(quoted), len(words & of_command)
    return sorted(strengths, key=strengths.__getitem__, reverse=True)[:MOST_FACTS]


def _words(text: str) -> list[str]:
    return re.findall(_ASCII_WORD if text.isascii() else _WORD, re.sub(_NOT_THE_ERROR, " ", text.lower()))


def _phrases(error: str) -> Iterator[Phrase]:
    """Yield each run of a few words, and each clause of just two, such as "permission denied"."""
    for words in map(_words, re.split(r"[\n:：(),]", error)):
        if len(words) == 2:
            yield tuple(words)
        for start, word in enumerate(words):
            length = _PHRASE_WORDS if word < "\u2e80" else _PHRASE_CHARACTERS
            if start + length <= len(words):
                yield tuple(words[start : start + length])
