"""All that is known of a folder's past: its journal, what git discarded of that, and teammates' commits."""

import os
from collections.abc import Iterator, Sequence

from memidx.core.document import fact_in
from memidx.core.journal.chains import State, record_of
from memidx.core.journal.records import Record, parse_time, to_record
from memidx.core.journal.replay import Replay
from memidx.store import journal
from memidx.store.folder import Folder
from memidx.store.git_history import Commit, GitHistory
from memidx.store.home import Home
from memidx.store.journal import Journal
from memidx.store.journal_copy import JournalCopy, copy_of, copy_to_wipe


def own_journal(folder: Folder, copy: JournalCopy | None, until: str | None = None) -> tuple[Journal, Replay]:
    """Return the checkout's journal and its replay; from the copy, if git has cleaned the file away.

    Raises ReadError.
    """
    if copy is None or os.path.exists(folder.journal):
        return journal.replayed(folder, until)
    return journal.replay_until(journal.assemble(folder, list(map(to_record, copy.own_fields()))), until)


def whole_story(home: Home, folder: Folder) -> tuple[Journal, Replay]:
    """Return the journal with the records that only its copy or a commit has, and their replay.

    Raises ReadError.
    """
    copy = copy_of(home, folder) if folder.project else copy_to_wipe(home, folder)
    stored, replay = own_journal(folder, copy)
    if copy is None:
        return stored, replay
    operations = {record.txn for record in stored.records}
    more = [
        record
        for record in copy.records()
        if record.txn
        and record.txn not in operations
        and (record.op == "forget" or not copy.is_from_sibling(record))
    ]
    known = _known_outcomes([*stored.records, *more])
    for commit in reversed(GitHistory(folder).on_this_branch):
        more += [record for record in _records_of(commit) if known.isdisjoint(_match_keys(record))]
    if not more:
        return stored, replay
    stored, replay = journal.replay_until(
        journal.assemble(folder, stored.records + more, stored.skipped), None
    )
    replay.branched = True
    return stored, replay


def _known_outcomes(records: Sequence[Record]) -> set[tuple[object, ...]]:
    """Return what each record made of its entry, in the terms of `_outcomes`."""
    known: set[tuple[object, ...]] = set()
    for record in records:
        if not record.txn:  # the older plugin's records say too little to be matched more closely
            known.add((record.id,))
        elif record.op == "delete":
            known.add(("deleted", record.id, record.was_hash))
        elif record.op not in ("page", "dedupe"):
            content = fact_in(record.text).content if record.text else None
            known.add((record.id, record.hash, record.is_archived, content))
    return known - {(None,)}


def _match_keys(record: Record) -> list[tuple[object, ...]]:
    """Return the keys under which a journal may already hold this commit's change."""
    if record.text is None:
        return [(record.id,), ("deleted", record.id, record.was_hash)]
    fact = fact_in(record.text)
    ids = {fact.id, fact.was_id or fact.id}
    return [
        (record.id,),
        *((x, record.hash, record.is_archived, y) for x in ids for y in (fact.content, None)),
    ]


def _records_of(commit: Commit) -> Iterator[Record]:
    """Yield a record for each entry that the commit added, changed or removed."""
    at, removed = parse_time(commit.at), list(commit.removed)
    changes: list[tuple[State | None, State | None]] = []
    for new in commit.added:
        old = next((x for x in removed if x.resembles(new)), None)
        if old:
            removed.remove(old)
        changes.append((old, new))
    for old, state in [*((x, None) for x in removed), *changes]:
        yield record_of(state, old)._replace(at=at, by="git", author=commit.author, commit=commit.name)
