"""Bringing the journal and the files back into agreement, after a git merge or an edit by hand.

A merge driver may write only the file that git hands it, so what it did is journaled by the next write.
"""

import os
from contextlib import suppress

from memidx.core.fact import Fact
from memidx.core.journal.comparison import Comparison, Difference, StoredFact, stored_facts
from memidx.core.journal.records import Forgotten, to_record
from memidx.core.journal.replay import Replay
from memidx.errors import WriteError
from memidx.store import files, journal
from memidx.store.accounting import account_for
from memidx.store.draft import Draft
from memidx.store.folder import Folder
from memidx.store.forget_markers import read_markers, write_markers
from memidx.store.git_history import GitHistory
from memidx.store.home import Home
from memidx.store.journal_copy import JournalCopy, copy_of
from memidx.store.rivals import find_rivals
from memidx.texts import t
from memidx.types import Result


def settle_merge(draft: Draft, copy: JournalCopy | None) -> Result:
    """Journal what git merges did, and tell of it in the result.

    Contradictions that they let in are frozen, and forgotten entries that they brought back are removed.
    """
    _, notes = _catch_up_with_merges(draft, copy)
    return Result("merged", None, " ".join(notes))


def accept(draft: Draft, copy: JournalCopy | None) -> Result:
    """Journal every difference between the journal and the files as the caller's own change."""
    stored = journal.read(draft.folder)
    replay, _ = _catch_up_with_merges(draft, copy)
    settled = len(draft.records)
    draft.renumber_duplicates()
    for fields in draft.records[settled:]:
        replay.apply(to_record(fields))
    comparison = Comparison(replay, draft.memory, draft.archive)
    account = account_for(comparison, stored, copy)
    for difference in account.differences:
        _log_difference(draft, difference)
    for entry in account.typed:  # not as a save, or an undo would take out all that was ever typed
        draft.log("merge", entry.fact, action="typed", archived=entry.archived or None)
    count = len(draft.records) - settled
    _log_explained_differences(draft, comparison)
    return Result("accepted", None, t("history.accepted", count=count))


def blank_forgotten(folder: Folder, forgotten: Forgotten) -> None:
    """Blank the forgotten text that a merge has brought back into the journal. Raises MemidxError."""
    if forgotten:
        journal.rewrite(folder, lambda line: journal.blanked(line, forgotten.blank))


def wipe_forgotten(copy: JournalCopy, seconds: float) -> None:
    """Blank, in a checkout's journal and in the copy, what was forgotten on any branch or in any clone.

    It waits `seconds` for the folder's lock. Raises MemidxError.
    """
    if forgotten := Forgotten([*copy.forgets(), *read_markers(copy.folder)]):
        with copy.folder.locked(seconds):
            _blank_everywhere(copy.folder, copy, forgotten)


def wipe_other_worktrees(home: Home, folder: Folder) -> None:
    """Blank what was forgotten in the journals of the repository's other checkouts. Raises MemidxError."""
    if copy := copy_of(home, folder):
        roots = {record.checkout for record in copy.records()}
        known = home.projects()
        if here := known.get(folder.project or ""):  # the copy does not tell who saved only pages
            roots |= {project.path for project in known.values() if project.identity == here.identity}
        for root in roots - {folder.project, None}:
            if os.path.exists((sibling := home.folder(root)).journal):
                wipe_forgotten(copy._replace(folder=sibling), files.LOCK_SECONDS)


def _blank_everywhere(folder: Folder, copy: JournalCopy | None, forgotten: Forgotten) -> None:
    """Blank the forgotten text in the journal and in its copy. Raises MemidxError."""
    blank_forgotten(folder, forgotten)
    if copy and forgotten:
        with suppress(WriteError):  # a sandbox may keep the home folder read-only
            copy.rewrite(lambda line: journal.blanked(line, forgotten.blank))


def _catch_up_with_merges(draft: Draft, copy: JournalCopy | None) -> tuple[Replay, list[str]]:
    """Do the work of `settle_merge`; return the replay with the new records applied, and the notes."""
    stored = journal.read(draft.folder)
    forgets = copy.forgets() if copy else []
    forgotten = Forgotten([*stored.records, *forgets, *read_markers(draft.folder)])
    _blank_everywhere(draft.folder, copy, forgotten)
    notes = _remove_forgotten(draft, forgotten)
    if notes:  # on this branch too, the removal must reach the other clones
        write_markers(draft.folder, forgets)
    replay = Replay(stored.records)
    comparison = Comparison(replay, draft.memory, draft.archive)
    _log_explained_differences(draft, comparison)
    for entry, version in comparison.versions.items():
        fact = entry.fact
        unrecorded = fact.pending and fact.conflict_with and version.state == "active"
        if version.id != fact.id or (unrecorded and version.record.hash == entry.hash):
            _log_merge(draft, entry, version.id, version.record.hash)
    notes += _freeze_rivals(draft, comparison, GitHistory(draft.folder) if copy else None)
    for fields in draft.records:
        replay.apply(to_record(fields))
    return replay, notes


def _log_explained_differences(draft: Draft, comparison: Comparison) -> None:
    """Journal the differences that a merge explains, or they become findings once their entries change."""
    for version in comparison.superseded():
        was = version.record
        draft.log("merge", action="superseded", id=version.id, topic=was.topic, hash=was.hash)
    for entry in comparison.survivors:
        draft.log("merge", entry.fact, action="kept", wasHash=entry.hash, archived=entry.archived or None)


def _log_merge(draft: Draft, entry: StoredFact, was_id: str, was_hash: str | None) -> None:
    """Journal that a merge froze or renumbered the entry.

    The record keeps the journal's hash, so that an edit by hand since the merge is still found.
    """
    fact = entry.fact
    fields = {"hash": was_hash, "wasHash": was_hash, "with": ",".join(fact.conflict_with) or None}
    if was_hash != entry.hash:
        fields["text"] = None
    draft.log(
        "merge",
        fact,
        action="frozen" if fact.pending else "renumbered",
        wasId=was_id if was_id != fact.id else None,
        archived=entry.archived or None,
        **fields,
    )


def _remove_forgotten(draft: Draft, forgotten: Forgotten) -> list[str]:
    """Remove the forgotten entries that a merge has brought back, and return a note on each."""
    entries = stored_facts(draft.memory, draft.archive) if forgotten else []
    back = [x for x in entries if forgotten.names(x.hash, x.fact.id, x.fact.was_id)]
    for entry in back:
        draft.log("merge", None, entry.fact, action="forgotten", was=None, archived=entry.archived or None)
    for archived in (False, True):
        draft.replace({x.fact: None for x in back if x.archived == archived}, archived)
    return [t("merge.forgotten", id=entry.fact.id) for entry in back]


def _freeze_rivals(draft: Draft, comparison: Comparison, history: GitHistory | None) -> list[str]:
    """Freeze one of each two entries that different branches saved on one topic, and return a note on each.

    Git joins such entries silently if they are far apart in the file.
    """
    changes: dict[Fact, Fact] = {}
    for rival, entry in find_rivals(comparison, history):
        # Of two entries with one id, the later in the file is the one that gets a new id.
        is_later = (rival.archived, rival.fact.start) > (entry.archived, entry.fact.start)
        swap = rival.fact.id == entry.fact.id and is_later
        stays, frozen = (entry, rival) if swap else (rival, entry)
        if stays.fact not in changes and frozen.fact not in changes:
            changes[frozen.fact] = frozen.fact._replace(pending=True, conflict_with=(stays.fact.handle,))
            version = comparison.versions.get(frozen)
            known = version.record.hash if version else frozen.hash
            _log_merge(draft, frozen._replace(fact=changes[frozen.fact]), frozen.fact.handle, known)
    draft.change_in_use(changes)
    return [t("merge.frozen", topic=fact.topic) for fact in changes]


def _log_difference(draft: Draft, difference: Difference) -> None:
    """Journal one edit by hand as the ordinary operation that would have made it."""
    archived, entry, version = difference.archived, difference.entry, difference.version
    fields: dict[str, object] = {"reason": t("history.by_hand"), "archived": archived or None}
    if entry:
        fields["text"] = draft.document(archived).source(entry.fact)
    if version:
        was = version.record
        fields |= {"was": was.text, "wasHash": was.hash, "masked": was.masked}
    if entry and version:
        draft.log("update", entry.fact, **fields)
    elif entry and archived:
        draft.log("archive", entry.fact, **fields)
    elif entry:
        draft.log("conflict" if entry.fact.pending else "save", entry.fact, **fields)
    elif difference.kind == "orphan":
        draft.log("delete", id=difference.id, topic=was.topic, hash=was.hash, section=was.section, **fields)
