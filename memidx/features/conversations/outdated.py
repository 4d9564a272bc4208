"""Keeping what a fact used to say from reaching a model through past turns, unless with its correction."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from memidx.context import Context
from memidx.core.document import fact_in
from memidx.core.fact import Fact
from memidx.core.journal.chains import Holdings, states_in, tips
from memidx.core.journal.records import Record
from memidx.core.masking import MASK, mask, mask_under_topic
from memidx.core.rows import Row
from memidx.core.speech import shortened
from memidx.errors import ReadError
from memidx.features.briefing.stored_rows import rows_of
from memidx.store import files, journal
from memidx.store.committed_corrections import corrected_by_commits
from memidx.store.folder import Folder
from memidx.store.git_state import head_of
from memidx.store.home import Home
from memidx.store.journal_copy import JournalCopy, copy_of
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
            facts: Sequence[Fact | Row] = rows_of(context.home, folder)
            records = _records_with_text(folder)
            old: list[Fact | Row] = [*_replaced_in(records), *_reworded_outside(records, facts)]
            if copy := copy_of(context.home, folder):
                changes = _changes(copy)
                old += _replaced_in(changes) + _retired_in(changes)
                old += corrected_by_commits(context.home, copy) if facts else []
                facts = _with_discarded_changes(context.home, copy, changes, facts)
            if old := list(dict.fromkeys([*old, *(fact for fact in facts if fact.obsolete)])):
                live = [fact for fact in facts if not (fact.obsolete or fact.pending)]
                replacements |= _replacements(
                    tuple(old), tuple(live), context.settings.sensitive_scan, t("recall.withheld")
                )
    return Outdated(replacements)


@lru_cache(maxsize=4)
def _replacements(
    old: tuple[Fact | Row, ...], live: tuple[Fact | Row, ...], scan: bool, withheld: str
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


def _correction(fact: Fact | Row, scan: bool) -> str:
    """Return the fact's words as they are quoted in place of an old sentence."""
    content = mask_under_topic(fact.topic, fact.content) if scan else fact.content
    return shortened(" ".join(mask(content, scan).text.split()), _CORRECTION_CHARS)


def _replaced_in(records: Iterable[Record]) -> list[Fact]:
    """Return the facts that an update or a settled conflict took away."""
    return [
        _parsed(x.was) for x in records if x.was and (x.op in ("update", "resolve") or x.mode == "update")
    ]


def _retired_in(records: Iterable[Record]) -> list[Fact]:
    """Return the facts that were marked as obsolete."""
    return [fact for x in records if x.text and "obsolete" in x.text and (fact := _parsed(x.text)).obsolete]


def _reworded_outside(records: Iterable[Record], facts: Iterable[Fact | Row]) -> Iterator[Fact]:
    """Yield the journal's last text of each entry that a hand edit or a pull has changed since."""
    last_written = {(record.id, record.topic): record.text for record in records if record.text}
    for fact in facts:
        text = last_written.get((fact.id, fact.topic))
        if text and MASK not in text and f" {fact.content} <!--" not in text:  # spares parsing the unchanged
            yield _parsed(text)


def _with_discarded_changes(
    home: Home, copy: JournalCopy, records: Sequence[Record], facts: Sequence[Fact | Row]
) -> Sequence[Fact | Row]:
    """Return the facts, with each that git has put back on this branch as it was corrected or retired."""
    earlier = {(fact.content, fact.obsolete) for fact in (_parsed(x.was) for x in records if x.was)}
    if not any((fact.content, fact.obsolete) in earlier for fact in facts):  # the usual case
        return facts
    states = states_in(*home.documents(copy.folder))
    here, branch = Holdings(states), head_of(copy.checkout).branch
    redone = {
        reverted.fact: tip.state.fact
        for tip in tips(records)
        if tip.state and tip.record.branch in (None, branch) and (reverted := here.reverted(tip))
    }
    return [redone.get(state.fact, state.fact) for state in states]


def _records_with_text(folder: Folder) -> tuple[Record, ...]:
    """Return the journal's records that hold an entry's text. Raises ReadError."""
    return _records(folder.guard(folder.journal), (b'"was"', b'"text"'))


def _changes(copy: JournalCopy) -> tuple[Record, ...]:
    """Return the copy's records that change or settle an entry. Raises ReadError."""
    return _records(copy.path, (b'"was"', b'"settles"'))


def _records(path: str, keys: tuple[bytes, bytes]) -> tuple[Record, ...]:
    signature = files.signature(path)
    read = _read_records.__wrapped__ if signature == files.UNSETTLED else _read_records
    return read(path, keys, signature)


@lru_cache(maxsize=8)
def _read_records(path: str, keys: tuple[bytes, bytes], _signature: str) -> tuple[Record, ...]:
    lines = (line for line in journal.lines_in(path) if keys[0] in line or keys[1] in line)
    return tuple(record for record in journal.parse_lines(lines) if record.op != "page")


@lru_cache(maxsize=4096)
def _parsed(source: str) -> Fact:
    """Parse an entry once, though both the journal and its copy hold it."""
    return fact_in(source)


def _sentences(fact: str) -> Iterator[Words]:
    """Yield the words of a whole fact, and of each of its sentences that says something by itself."""
    if len(whole := _words(fact)) >= _LEAST_WORDS:
        yield whole
    yield from (x for x in map(_words, re.split(_SENTENCE_END, fact)) if len(x) >= _LEAST_WORDS_OF_PART)


def _words(text: str) -> Words:
    return tuple(re.findall(_WORD, text.lower()))


def _spaced(words: Words) -> str:
    return f" {' '.join(words)} "
