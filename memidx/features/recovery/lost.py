"""Finding the changes that were made here and are now in no file and on no branch."""

import os
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from memidx.context import Context
from memidx.core.journal.chains import Holdings, State, Tip, states_in, tips
from memidx.core.journal.records import Forgotten, Record
from memidx.core.pages.page import parse_page
from memidx.core.speech import shortened
from memidx.errors import WriteError
from memidx.features.projects.addresses import from_enclosing
from memidx.features.recovery.copies import copies_in_reach
from memidx.features.recovery.lost_pages import LostPage, lost_pages
from memidx.index.database import SCHEMA_VERSION
from memidx.store import derived, files, git
from memidx.store.forget_markers import marker_names, read_markers
from memidx.store.git_history import Commit, GitHistory
from memidx.store.home import Home
from memidx.store.journal_copy import JournalCopy
from memidx.types import Scope

Kind = Literal["save", "correction", "retirement"]
_EXCERPT_CHARS = 300


class Lost(NamedTuple):
    """A change that `recover` can bring back. `content` is what it said, and `was` what it replaced.

    Of a page they hold the start of the lines that differ.
    """

    id: str  # the entry's id or handle, or the name of a page's file
    kind: Kind
    topic: str | None
    content: str | None  # None for a deletion
    was: str | None
    at: str | None
    branch: str | None
    by: str | None  # "user" for a person; None for a model
    session: str | None
    scope: Scope = "project"


def lost_changes(context: Context) -> list[Lost]:
    """Return the lost changes of the project, of the memories above it and of the user, each oldest first.

    Git runs only if the files lack some change. Raises ReadError.
    """
    changes = []
    for copy in copies_in_reach(context):
        for lost in map(to_lost, all_lost(context.home, copy)):
            changes.append(lost._replace(id=name_of(context, copy, lost.id), scope=copy.folder.scope))
    return changes


def all_lost(home: Home, copy: JournalCopy, quick: bool = False) -> list[Tip | LostPage]:
    """Return one memory's lost changes to facts, and then to pages. Raises ReadError.

    If `quick`, what `note_absent` has found for the same files is relied on.
    """
    absent = derived.stored(home, f"absent from {copy.folder}", _signatures(copy)) if quick else None
    has_all = absent is not None and all(map(copy.is_sibling, absent))
    return [*([] if has_all else lost_tips(home, copy)), *lost_pages(home, copy)]


def note_absent(home: Home, copy: JournalCopy) -> None:
    """Note the checkouts that made changes which the files do not show. Raises ReadError.

    Usually there are none, and then nothing is lost, whatever git's references become.
    """

    def checkouts() -> list[str | None]:
        here = Holdings(states_in(*home.documents(copy.folder)))
        return list({tip.record.checkout for tip in tips(_unforgotten(copy)) if not here.shows(tip)})

    if files.UNSETTLED not in (key := _signatures(copy)):
        derived.remembered(
            home, f"absent from {copy.folder}", key, checkouts, lambda: _signatures(copy) == key
        )


def _signatures(copy: JournalCopy) -> str:
    """Return what differs whenever the changes that the files do not show may. Raises ReadError."""
    folder = copy.folder
    paths = (folder.memory, folder.archive, copy.path, *map(folder.path, marker_names(folder)))
    return f"{SCHEMA_VERSION} {list(map(files.signature, paths))}"


def _unforgotten(copy: JournalCopy) -> list[Record]:
    """Return the copy's records, without the texts that were forgotten. Raises ReadError."""
    copied = copy.records()
    return list(map(Forgotten([*copied, *read_markers(copy.folder)]).blank_record, copied))


def name_of(context: Context, copy: JournalCopy, handle: str) -> str:
    """Return the name by which `recover` knows, in this project, a change to that memory."""
    return from_enclosing(context, copy.folder.project, handle) if copy.folder.project else f"user:{handle}"


def lost_tips(home: Home, copy: JournalCopy) -> list[Tip]:
    """Return the lost changes of this checkout, and of worktrees that are gone. Raises ReadError."""
    records = _unforgotten(copy)
    here = Holdings(states_in(*home.documents(copy.folder)))
    absent = [tip for tip in tips(records) if not here.shows(tip) and not copy.is_from_sibling(tip.record)]
    if not absent or not (history := GitHistory(copy.folder)).works:
        return []
    search = _Search(copy, history, here, records)
    # A commit on this branch is final, so git need not be asked about these again.
    overruled = [tip.key for tip in absent if search.is_overruled_here(tip)]
    gone = [tip for tip in absent if search.is_lost(tip)]
    by_hand = [tip.key for tip in gone if search.is_deleted_by_hand(tip)]  # later, nothing may show it
    with suppress(WriteError):
        copy.settle(overruled, "committed")
        copy.settle(by_hand, "by_hand")
    return [tip for tip in gone if tip.key not in by_hand]


def to_lost(change: Tip | LostPage) -> Lost:
    """Return the change as a public `Lost`."""
    return _lost_fact(change) if isinstance(change, Tip) else _lost_page(change)


def _lost_page(page: LostPage) -> Lost:
    def excerpt(text: str | None, other: str | None) -> str | None:
        """Return, on one line, the start of what the page says in this text and not in the other."""
        lines, others = (
            parse_page(x or "", page.title, None, "")[0].content.splitlines() for x in (text, other)
        )
        shared = set(others)
        own = " ".join(line for line in lines if line not in shared)
        return text and shortened(" ".join(own.split()), _EXCERPT_CHARS)

    record = page.record
    kind: Kind = "correction"
    if page.now is None:
        kind = "save"
    elif record.text is None:
        kind = "retirement"
    content, was = excerpt(record.text, page.now), excerpt(page.now, record.text)
    return Lost(page.handle, kind, None, content, was, record.at, record.branch, record.by, record.session)


def _lost_fact(tip: Tip) -> Lost:
    record, fact, state = tip.record, tip.subject.fact, tip.state
    kind: Kind = "correction"
    if not tip.earlier:
        kind = "save"
    elif state is None or not state.is_in_use:
        kind = "retirement"
    was = tip.earlier[0].fact.content if tip.earlier else None
    content = state.fact.content if state else None
    return Lost(
        fact.handle, kind, fact.topic, content, was, record.at, record.branch, record.by, record.session
    )


class _Search:
    """Looks in git for the changes that the checkout's files do not show."""

    def __init__(self, copy: JournalCopy, history: GitHistory, here: Holdings, records: list[Record]) -> None:
        self._folder, self._history, self._here, self._records = copy.folder, history, here, records
        self._recorded = {record.hash for record in records}

    def is_lost(self, tip: Tip) -> bool:
        """Tell whether the change is on no branch, and was not replaced on purpose."""
        if self._commits_that_ended(tip):
            return False
        if tip.state is None:
            return True
        return not (any(branch.shows(tip) for branch in self._branches) or self._is_edited_by_hand(tip))

    def is_deleted_by_hand(self, tip: Tip) -> bool:
        """Tell whether the line has gone in a way that git, which puts back whole files, cannot do."""
        state, folder = tip.state, self._folder
        if state is None or tip.record.checkout != folder.project or self._here.reverted(tip):
            return False
        path = folder.archive if state.archived else folder.memory
        if not os.path.exists(path) or any(x.archived != state.archived for x in tip.earlier):
            return False
        if tip.earlier and self._at_head.reverted(tip):  # git would have put the old words back
            return not self._here.with_id(state)
        survivors = [x.record for x in self._surviving_saves if x.subject.archived == state.archived]
        if tip.record.run and any(x.run == tip.record.run for x in survivors):
            return True  # whatever git has of the file holds both, or neither
        if self._history.commits or git.is_tracked(path):
            return False
        # Git could only have removed the whole file, which a later save would have started again.
        is_last_run = tip.record.run and self._own_changes[-1].run == tip.record.run
        return bool(is_last_run) or any((x.at or "") <= (tip.record.at or "") for x in survivors)

    def is_overruled_here(self, tip: Tip) -> bool:
        """Tell whether a commit on this branch has taken the change back, or replaced it."""
        return any(x.name in self._history.reachable_from("HEAD") for x in self._commits_that_ended(tip))

    def _commits_that_ended(self, tip: Tip) -> list[Commit]:
        """Return the later commits that removed what the change wrote, or that carry out its deletion."""

        def has_ended(commit: Commit) -> bool:
            removed = Holdings(commit.removed)
            if tip.state:
                return removed.shows(tip)
            return bool(removed.reverted(tip)) and not any(tip.subject.resembles(x) for x in commit.added)

        candidates = self._removals.get(tip.subject.fact.id, {}).values()
        return [
            commit
            for commit in candidates
            if has_ended(commit) and self._history.is_later(commit, tip.record)
        ]

    def _is_edited_by_hand(self, tip: Tip) -> bool:
        """Tell whether the entry is here in words that neither memidx nor a teammate gave it."""
        if self._here.reverted(tip):
            return False
        edits = (x for x in self._here.with_id(tip.subject) if x.resembles(tip.subject))
        return any(
            (x.hash == tip.record.hash or x.hash not in self._recorded) and not self._is_a_teammates(x)
            for x in edits
        )

    def _is_a_teammates(self, entry: State) -> bool:
        commits = self._history.on_this_branch
        adding = (x for x in commits if any(added.fact.identity == entry.fact.identity for added in x.added))
        return not all(map(self._history.is_own, adding))

    @cached_property
    def _own_changes(self) -> list[Record]:
        return [x for x in self._records if x.checkout == self._folder.project and not x.settles]

    @cached_property
    def _surviving_saves(self) -> list[Tip]:
        """This checkout's saves of new facts that are still as they were made, here or on a branch."""
        return [
            tip
            for tip in tips(self._records)
            if tip.state
            and tip.record.checkout == self._folder.project
            and not (tip.earlier or tip.record.undoes or tip.record.action or tip.record.reason)
            and any(place.exactly(tip.state) for place in (self._here, *self._branches))
        ]

    @cached_property
    def _at_head(self) -> Holdings:
        return Holdings(self._history.at_head)

    @cached_property
    def _branches(self) -> list[Holdings]:
        return list(map(Holdings, self._history.at_tips))

    @cached_property
    def _removals(self) -> dict[str | None, dict[str, Commit]]:
        """The commits that removed or changed an entry, by each of its ids and then by name."""
        found: dict[str | None, dict[str, Commit]] = {}
        for commit in self._history.commits:
            for state in commit.removed:
                for entry_id in state.ids:
                    found.setdefault(entry_id, {})[commit.name] = commit
        return found
