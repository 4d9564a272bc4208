"""Finding the changes that were made here and are now in no file and on no branch."""

from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from memidx.context import Context
from memidx.core.journal.chains import Holdings, State, Tip, states_in, tips
from memidx.core.journal.records import Forgotten, Record, parse_time
from memidx.errors import WriteError
from memidx.features.projects.addresses import from_enclosing
from memidx.features.recovery.copies import copies_in_reach
from memidx.store.forget_markers import read_markers
from memidx.store.git_history import Commit, GitHistory
from memidx.store.home import Home
from memidx.store.journal_copy import JournalCopy


class Lost(NamedTuple):
    """A change that `recover` can bring back. `content` is what it said, and `was` what it replaced."""

    id: str  # the entry's id or handle
    kind: Literal["save", "correction", "retirement"]
    topic: str | None
    content: str | None  # None for a deletion
    was: str | None
    at: str | None
    branch: str | None
    by: str | None  # "user" for a person; None for a model
    session: str | None


def lost_changes(context: Context) -> list[Lost]:
    """Return the lost changes of the project, and then of the memories above it, each oldest first.

    Git runs only if the files lack some change. Raises ReadError.
    """
    return [
        to_lost(tip)._replace(id=name_of(context, copy, tip))
        for copy in copies_in_reach(context)
        for tip in lost_tips(context.home, copy)
    ]


def name_of(context: Context, copy: JournalCopy, tip: Tip) -> str:
    """Return the name by which `recover` knows the change in this project."""
    return from_enclosing(context, copy.folder.project or "", tip.subject.fact.handle)


def lost_tips(home: Home, copy: JournalCopy) -> list[Tip]:
    """Return the lost changes of this checkout, and of worktrees that are gone. Raises ReadError."""
    copied = copy.records()
    forgotten = Forgotten([*copied, *read_markers(copy.folder)])
    records = [forgotten.blank_record(record) for record in copied]
    here = Holdings(states_in(*home.documents(copy.folder)))
    absent = [tip for tip in tips(records) if not here.shows(tip) and not copy.is_from_sibling(tip.record)]
    if not absent or not (history := GitHistory(copy.folder)).works:
        return []
    search = _Search(history, here, records)
    # A commit on this branch is final, so git need not be asked about these again.
    overruled = [tip.key for tip in absent if search.is_overruled_here(tip)]
    with suppress(WriteError):
        copy.settle(overruled, "committed")
    return [tip for tip in absent if search.is_lost(tip)]


def to_lost(tip: Tip) -> Lost:
    """Return the change as a public `Lost`."""
    record, fact, state = tip.record, tip.subject.fact, tip.state
    kind: Literal["save", "correction", "retirement"] = "correction"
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

    def __init__(self, history: GitHistory, here: Holdings, records: list[Record]) -> None:
        self._history, self._here = history, here
        self._recorded = {record.hash for record in records}

    def is_lost(self, tip: Tip) -> bool:
        """Tell whether the change is on no branch, and was not replaced on purpose."""
        if self._commits_that_ended(tip):
            return False
        if tip.state is None:
            return True
        return not (any(branch.shows(tip) for branch in self._branches) or self._is_edited_by_hand(tip))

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
        return [commit for commit in candidates if has_ended(commit) and self._is_later(commit, tip.record)]

    def _is_later(self, commit: Commit, record: Record) -> bool:
        """Tell whether the commit was not yet on the branch when the change was made."""
        if record.head is None or parse_time(commit.at) > (record.at or ""):
            return True
        return commit.name not in self._history.reachable_from(record.head)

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
