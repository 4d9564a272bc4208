"""Keeping what a fact used to say from reaching a model through past turns, unless with its correction."""

import re
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from memidx import features
from memidx.context import Context
from memidx.errors import ReadError
from memidx.features.briefing.kept import worked_out_once
from memidx.store.folder import Folder

if TYPE_CHECKING:  # a hook that finds the sentences stored does not load it
    import memidx.features.conversations.old_sentences  # noqa: F401

_WORD = r"[^\W_\u2e80-\u9fff]+|[\u2e80-\u9fff]"
_ASCII_WORD = "[a-z0-9]+"  # the same in lower-case ASCII, and it takes no milliseconds to compile
_BETWEEN_WORDS = r"[\W_]{0,12}"

Words = tuple[str, ...]


class Outdated:
    """The sentences that no longer hold, each with what is shown in its place. False if there are none."""

    def __init__(self, replacements: dict[Words, str]) -> None:
        self._replacements = replacements
        longest_first = sorted(replacements, key=len, reverse=True)
        self._by_longest_word = [(max(words, key=len), words) for words in longest_first]

    def __bool__(self) -> bool:
        return bool(self._replacements)

    def corrected(self, text: str) -> str:
        """Return the text with each outdated sentence replaced, whatever its case, spacing and markup."""
        lowered = text.lower()
        suspects = [words for longest, words in self._by_longest_word if longest in lowered]
        said = spaced(words_in(text)) if suspects else ""
        if not (found := [words for words in suspects if spaced(words) in said]):
            return text
        # One pass, so that a correction is not itself corrected.
        sentences = "|".join(f"({_BETWEEN_WORDS.join(map(re.escape, words))})" for words in found)
        pattern = rf"(?i)(?<![a-z0-9](?=[a-z0-9]))(?:{sentences})(?!(?<=[a-z0-9])[a-z0-9])"
        return re.sub(pattern, lambda match: self._replacements[found[(match.lastindex or 1) - 1]], text)


def outdated_facts(context: Context) -> Outdated:
    """Return what the project's and the user's facts said before they were corrected or became obsolete."""

    def work_out(folder: Folder) -> dict[Words, str]:
        return features.conversations.old_sentences.replacements_in(context, folder)

    replacements: dict[Words, str] = {}
    for folder in context.as_model().coverage("both").near:
        with suppress(ReadError):  # whoever reads the facts reports it
            replacements |= worked_out_once(context, folder, "old sentences", partial(work_out, folder))
    return Outdated(replacements)


def words_in(text: str) -> Words:
    """Return the text's words in lower case. Each Chinese character is one."""
    return tuple(re.findall(_ASCII_WORD if text.isascii() else _WORD, text.lower()))


def spaced(words: Words) -> str:
    """Return the words in a form that is part of another only if they stand in it as whole words."""
    return f" {' '.join(words)} "
