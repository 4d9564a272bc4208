"""Keeping what a fact used to say from reaching a model through past turns, unless with its correction."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from memidx.context import Context
from memidx.core.document import fact_in
from memidx.core.fact import Fact
from memidx.core.journal.records import Record, parse_record
from memidx.core.masking import MASK, mask, mask_under_topic
from memidx.core.rows import Row
from memidx.core.speech import shortened
from memidx.errors import ReadError
from memidx.features.briefing.stored_rows import rows_of
from memidx.store import files, journal
from memidx.store.folder import Folder
from memidx.texts import t

_SENTENCE_END = r"(?<=[.!?])\s+|[。！？\n]"
_WORD = r"[^\W_\u2e80-\u9fff]+|[\u2e80-\u9fff]"
_BETWEEN_WORDS = r"[\W_]{0,12}"
_LEAST_WORDS = 2  # of a whole fact; one word alone is in too many turns that do not state it
_LEAST_WORDS_OF_PART = 4
_CORRECTION_CHARS = 240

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
        said = _spaced(_words(text)) if suspects else ""
        if not (found := [words for words in suspects if _spaced(words) in said]):
            return text
        # One pass, so that a correction is not itself corrected.
        sentences = "|".join(f"({_BETWEEN_WORDS.join(map(re.escape, words))})" for words in found)
        pattern = rf"(?i)(?<![a-z0-9](?=[a-z0-9]))(?:{sentences})(?!(?<=[a-z0-9])[a-z0-9])"
        return re.sub(pattern, lambda match: self._replacements[found[(match.lastindex or 1) - 1]], text)


def outdated_facts(context: Context) -> Outdated:
    """Return what the project's and the user's facts said before they were corrected or became obsolete."""
    replacements: dict[Words, str] = {}
    for folder in context.as_model().coverage("both").near:
        with suppress(ReadError):  # whoever reads the facts reports it
            facts = rows_of(context.home, folder)
            old: list[Fact | Row] = [fact for fact in facts if fact.obsolete]
            old += _replaced_facts(folder, facts)
            if old:
                live = [fact for fact in facts if not (fact.obsolete or fact.pending)]
                replacements |= _replacements(
                    tuple(old), tuple(live), context.settings.sensitive_scan, t("recall.withheld")
                )
    return Outdated(replacements)


@lru_cache(maxsize=4)
def _replacements(
    old: tuple[Fact | Row, ...], live: tuple[Row, ...], scan: bool, withheld: str
) -> dict[Words, str]:
    """Map each sentence of the old facts that no live fact still has to what replaces it."""
    still_said = "|".join(_spaced(_words(fact.content)) for fact in live)
    by_id = {fact.id: fact for fact in live if fact.id}
    by_topic = {fact.topic: fact for fact in sorted(live, key=lambda fact: fact.at or "") if fact.topic}
    replacements = {}
    for fact in old:
        now = None if fact.obsolete else by_id.get(fact.id or "") or by_topic.get(fact.topic or "")
        for words in _sentences(fact.content) if fact.content != MASK else ():
            if _spaced(words) not in still_said:
                said = now and _correction(now, scan)
                replacements[words] = t("recall.corrected", fact=said) if said else withheld
    return replacements


def _correction(fact: Row, scan: bool) -> str:
    """Return the fact's words as they are quoted in place of an old sentence."""
    content = mask_under_topic(fact.topic, fact.content) if scan else fact.content
    return shortened(" ".join(mask(content, scan).text.split()), _CORRECTION_CHARS)


def _replaced_facts(folder: Folder, facts: Sequence[Row]) -> Iterator[Fact]:
    """Yield the earlier texts that an update, a settled conflict, a hand edit or a pull took away.

    Raises ReadError.
    """
    signature = files.signature(folder.journal)
    read = _records_with_text.__wrapped__ if signature == files.UNSETTLED else _records_with_text
    records = read(folder, signature)
    for record in records:
        if record.was and (record.op in ("update", "resolve") or record.mode == "update"):
            yield fact_in(record.was)
    last_written = {(record.id, record.topic): record.text for record in records if record.text}
    for fact in facts:
        text = last_written.get((fact.id, fact.topic))
        if text and MASK not in text and f" {fact.content} <!--" not in text:  # spares parsing the unchanged
            yield fact_in(text)


@lru_cache(maxsize=4)
def _records_with_text(folder: Folder, _signature: str) -> tuple[Record, ...]:
    records = (parse_record(line) for line in journal.lines(folder) if b'"was"' in line or b'"text"' in line)
    return tuple(record for record in records if record and record.op != "page")


def _sentences(fact: str) -> Iterator[Words]:
    """Yield the words of a whole fact, and of each of its sentences that says something by itself."""
    if len(whole := _words(fact)) >= _LEAST_WORDS:
        yield whole
    yield from (x for x in map(_words, re.split(_SENTENCE_END, fact)) if len(x) >= _LEAST_WORDS_OF_PART)


def _words(text: str) -> Words:
    return tuple(re.findall(_WORD, text.lower()))


def _spaced(words: Words) -> str:
    return f" {' '.join(words)} "
