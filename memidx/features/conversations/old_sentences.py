"""Working out from the journals and from git which sentences of a memory no longer hold."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from memidx.context import Context
from memidx.core.document import fact_in
from memidx.core.fact import Fact
from memidx.core.journal.chains import Holdings, states_in, tips
from memidx.core.journal.records import Record, is_mere_move
from memidx.core.masking import MASK, mask, mask_under_topic
from memidx.core.rows import Row
from memidx.core.speech import shortened
from memidx.features.briefing.stored_rows import rows_of
from memidx.features.conversations.outdated import Words, spaced, words_in
from memidx.index.database import SCHEMA_VERSION
from memidx.store import journal
from memidx.store.committed_corrections import corrected_by_commits
from memidx.store.folder import Folder
from memidx.store.git_state import head_of
from memidx.store.home import Home
from memidx.store.journal_copy import JournalCopy, any_copy_of
from memidx.store.journal_extracts import Extract, extract_of
from memidx.texts import t

_SENTENCE_END = r"(?<=[.!?])\s+|[。！？\n]"
_LEAST_WORDS = 2  # of a whole fact; one word alone is in too many turns that do not state it
_LEAST_WORDS_OF_PART = 4
_CORRECTION_CHARS = 240


def replacements_in(context: Context, folder: Folder) -> dict[Words, str]:
    """Map each sentence that a fact no longer says to what is shown in its place. Raises ReadError."""
    facts: Sequence[Fact | Row] = rows_of(context.home, folder)
    version = str(SCHEMA_VERSION)
    texts = extract_of(context.home, folder.guard(folder.journal), version, _texts_on)
    old: list[Fact | Row] = [_parsed(key) for key in texts if isinstance(key, str)]
    old += _reworded_outside(texts, facts)
    if copy := any_copy_of(context.home, folder):
        changes = list(map(Record._make, extract_of(context.home, copy.path, version, _changes_on)))
        old += [*map(_parsed, _replaced_in(changes)), *_retired_in(changes)]
        old += corrected_by_commits(copy) if facts else []
        if _has_earlier_words(facts, changes):
            facts = _with_discarded_changes(context.home, copy)
    if not (old := list(dict.fromkeys([*old, *(fact for fact in facts if fact.obsolete)]))):
        return {}
    live = [fact for fact in facts if not (fact.obsolete or fact.pending)]
    return _replacements(tuple(old), tuple(live), context.settings.sensitive_scan, t("recall.withheld"))


@lru_cache(maxsize=4)
def _replacements(
    old: tuple[Fact | Row, ...], live: tuple[Fact | Row, ...], scan: bool, withheld: str
) -> dict[Words, str]:
    """Map each sentence of the old facts that no live fact still has to what replaces it."""
    still_said = "|".join(spaced(words_in(fact.content)) for fact in live)
    by_id = {fact.id: fact for fact in live if fact.id}
    by_topic = {fact.topic: fact for fact in sorted(live, key=lambda fact: fact.at or "") if fact.topic}
    replacements = {}
    for fact in old:
        if fact.content == MASK:
            continue
        now = None if fact.obsolete else by_id.get(fact.id or "") or by_topic.get(fact.topic or "")
        for words in _sentences(fact.content):
            if spaced(words) not in still_said:
                said = now and _correction(now, scan)
                replacements[words] = t("recall.corrected", fact=said) if said else withheld
    return replacements


def _correction(fact: Fact | Row, scan: bool) -> str:
    """Return the fact's words as they are quoted in place of an old sentence."""
    content = mask_under_topic(fact.topic, fact.content) if scan else fact.content
    return shortened(" ".join(mask(content, scan).text.split()), _CORRECTION_CHARS)


def _texts_on(lines: Iterable[bytes]) -> Extract:
    """Map each entry's id and topic to its last text. Each text that was replaced is a key by itself."""
    records = _records(filter(_holds_text, lines))
    last_written: Extract = {(record.id, record.topic): record.text for record in records if record.text}
    return last_written | dict.fromkeys(_replaced_in(records))


def _changes_on(lines: Iterable[bytes]) -> Extract:
    """Return, as keys, the fields of each record that changes an entry's words or retires it."""
    return dict.fromkeys(map(tuple, _records(filter(_changes_words, lines))))


def _replaced_in(records: Iterable[Record]) -> list[str]:
    """Return the sources of the facts that an update or a settled conflict took away."""
    return [x.was for x in records if x.was and (x.op in ("update", "resolve") or x.mode == "update")]


def _retired_in(records: Iterable[Record]) -> list[Fact]:
    """Return the facts that were marked as obsolete."""
    return [fact for x in records if x.text and "obsolete" in x.text and (fact := _parsed(x.text)).obsolete]


def _reworded_outside(last_written: Extract, facts: Iterable[Fact | Row]) -> Iterator[Fact]:
    """Yield the journal's last text of each entry that a hand edit or a pull has changed since."""
    for fact in facts:
        text = last_written.get((fact.id, fact.topic))
        if text and MASK not in text and f" {fact.content} <!--" not in text:  # spares parsing the unchanged
            yield _parsed(text)


def _has_earlier_words(facts: Iterable[Fact | Row], changes: Iterable[Record]) -> bool:
    """Tell whether a fact reads as one did before a change. Usually none does."""
    earlier = {(fact.content, fact.obsolete) for fact in (_parsed(x.was) for x in changes if x.was)}
    return any((fact.content, fact.obsolete) in earlier for fact in facts)


def _with_discarded_changes(home: Home, copy: JournalCopy) -> list[Fact]:
    """Return the facts, with each that git has put back on this branch as it was corrected or retired."""
    states = states_in(*home.documents(copy.folder))
    here, branch = Holdings(states), head_of(copy.checkout).branch
    redone = {
        reverted.fact: tip.state.fact
        for tip in tips(_records(filter(_changes_or_settles, journal.lines_in(copy.path))))
        if tip.state and tip.record.branch in (None, branch) and (reverted := here.reverted(tip))
    }
    return [redone.get(state.fact, state.fact) for state in states]


def _holds_text(line: bytes) -> bool:
    return b'"was"' in line or b'"text"' in line


def _changes_or_settles(line: bytes) -> bool:
    return b'"was"' in line or b'"settles"' in line


def _changes_words(line: bytes) -> bool:
    return b'"was"' in line and not is_mere_move(line)


def _records(lines: Iterable[bytes]) -> list[Record]:
    """Return the records of entries on these lines."""
    return [record for record in journal.parse_lines(lines) if record.op != "page"]


@lru_cache(maxsize=4096)
def _parsed(source: str) -> Fact:
    """Parse an entry once, though both the journal and its copy hold it."""
    return fact_in(source)


def _sentences(fact: str) -> Iterator[Words]:
    """Yield the words of a whole fact, and of each of its sentences that says something by itself."""
    if len(whole := words_in(fact)) >= _LEAST_WORDS:
        yield whole
    yield from (x for x in map(words_in, re.split(_SENTENCE_END, fact)) if len(x) >= _LEAST_WORDS_OF_PART)
