"""Which differences between a checkout's journal and its files are git's doing, and which are edits by hand.

The journal tells what was done in this checkout, on whatever branch. Commits tell the rest.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from memidx.core.document import fact_in
from memidx.core.fact import Fact
from memidx.core.journal.chains import State, change_key, record_of
from memidx.core.journal.comparison import Comparison, Difference, StoredFact
from memidx.core.journal.records import Forgotten, Record
from memidx.core.journal.replay import EntryLife, Version
from memidx.core.text import fact_hash, topic_key
from memidx.store.git_history import Commit, GitHistory
from memidx.store.journal import Journal
from memidx.store.journal_copy import JournalCopy


class Account(NamedTuple):
    """What is left of a comparison once git has explained all that it can."""

    differences: list[Difference]
    typed: list[StoredFact]  # new bullets with no id, typed here
    authors: list[str]  # for each entry that a commit accounts for, its author


class _Wording(NamedTuple):
    """An entry's text under its ids. A record may lack the words, and then the hash must do."""

    hash: str | None
    ids: frozenset[str | None]
    content: str | None
    pending: bool = False

    def is_in(self, other: "_Wording") -> bool:
        """Tell whether the other has this wording. A merge may freeze an entry, but never unfreezes one."""
        same_words = self.content == other.content or None in (self.content, other.content)
        return same_words and not self.ids.isdisjoint(other.ids) and self.pending >= other.pending


class _Sightings:
    """Wordings, each with the commit in which it was seen, if any."""

    def __init__(self, seen: Iterable[tuple[_Wording, Commit | None]]) -> None:
        self._by_hash: dict[str | None, list[tuple[_Wording, Commit | None]]] = {}
        for wording, commit in seen:
            self._by_hash.setdefault(wording.hash, []).append((wording, commit))

    def __contains__(self, wording: _Wording) -> bool:
        return any(wording.is_in(other) for other, _ in self._by_hash.get(wording.hash, ()))

    def commits(self, wording: _Wording) -> list[Commit]:
        """Return the commits in which the wording was seen, newest first."""
        return [
            commit for other, commit in self._by_hash.get(wording.hash, ()) if commit and wording.is_in(other)
        ]


def account_for(comparison: Comparison, stored: Journal, copy: JournalCopy | None) -> Account:
    """Return the comparison's differences, less those that git explains. Raises ReadError."""
    if copy and (history := GitHistory(copy.folder)).works:
        return _Accountant(comparison, stored, copy, history).account()
    return Account(comparison.differences(), comparison.typed(), [])


class _Accountant:
    """Judges one folder's differences by its commits, its journal and the journal's copy."""

    def __init__(
        self, comparison: Comparison, stored: Journal, copy: JournalCopy, history: GitHistory
    ) -> None:
        self._comparison, self._history = comparison, history
        copied = copy.records()
        self._records = [x for x in (*stored.records, *copied) if x.op not in ("page", "dedupe", "reject")]
        self._forgotten = stored.forgotten, Forgotten(copied)
        self._settled = {x.settles for x in copied if x.settles and x.action != "by_hand"}
        # With no record from before the first commit, nothing tells what that one's entries should be.
        after_a_commit = {record.txn for record in copied if record.head}
        self._began_later = all(record.txn in after_a_commit for record in self._records)
        self._authors: list[str] = []

    def account(self) -> Account:
        """Return the edits by hand. Raises ReadError."""
        left = list(filter(None, map(self._unexplained, self._comparison.differences())))
        for gone in self._removed_by_hand():
            edited = (x for x in left if x.kind == "missing" and x.id == gone.fact.id and not x.version)
            if edit := next(edited, None):
                left[left.index(edit)] = edit._replace(kind="changed", version=_version_of(gone))
            elif all(x.id != gone.fact.id for x in left):
                left.append(Difference("orphan", gone.fact.handle, gone.archived, None, _version_of(gone)))
        typed = [entry for entry in self._comparison.typed() if not self._came_by_git(entry)]
        return Account(left, typed, self._authors)

    def _unexplained(self, difference: Difference) -> Difference | None:
        """Return the part of a difference that git does not explain."""
        entry, version = difference.entry, difference.version
        if not (entry or version):
            return difference
        entry_is_explained = entry is None or self._came_by_git(entry)
        if version is None:
            return None if entry_is_explained else difference
        same_topic = entry is not None and version.topic == topic_key(entry.fact.topic)
        if not entry_is_explained:
            return difference
        if (entry and _wording_in(version.record).is_in(_wording_of(entry.fact))) or self._left_by_git(
            version
        ):
            return None
        if same_topic:
            return difference
        return Difference("orphan", version.id, version.state == "archived", None, version)

    def _came_by_git(self, entry: StoredFact) -> bool:
        """Tell whether a commit brought the entry, and it was not first typed into the file here."""
        wording = _wording_of(entry.fact)
        if self._is_forgotten(entry.fact):
            return True  # the next write removes it
        is_committed = wording in self._at_head
        if is_committed and wording in self._recorded:
            return True
        for commit in self._added.commits(wording):
            is_on_its_way = commit.name not in self._history.reachable_from("HEAD")
            is_the_start = self._began_later and not commit.parents
            if (is_committed or is_on_its_way) and (is_the_start or not self._history.is_own(commit)):
                self._authors.append(commit.author)
                return True
            if is_on_its_way and wording in self._recorded:
                return True
        return False

    def _left_by_git(self, version: Version) -> bool:
        """Tell whether a commit removed the version, another branch has it, or its loss was dismissed."""
        wording = _wording_in(version.record)._replace(ids=frozenset([version.id]), pending=True)
        if self._is_forgotten_text(wording):
            return True
        removals = self._removed.commits(wording)
        on_this_branch = self._history.reachable_from("HEAD")
        if wording in self._at_head:
            return self._is_being_removed(removals)
        if removal := next((x for x in removals if x.name in on_this_branch), None):
            return not self._history.is_own(removal) or wording in self._replaced
        return wording in self._added or change_key(version.record) in self._settled

    def _is_being_removed(self, removals: list[Commit]) -> bool:
        """Tell whether one of these removals is someone else's, which a merge may be bringing in."""
        history = self._history
        return any(x.name not in history.reachable_from("HEAD") and not history.is_own(x) for x in removals)

    def _removed_by_hand(self) -> Iterator[State]:
        """Yield the entries that came with a commit, and were then changed or removed here with no record."""
        present = _Sightings((_wording_of(x.fact), None) for x in self._comparison.entries)
        hashes = {entry.hash for entry in self._comparison.entries}
        known = {(x.id, text_hash) for x in self._records for text_hash in (x.hash, x.was_hash)}
        older_plugins = {record.id for record in self._records if not record.txn}

        def is_unaccounted(fact: Fact) -> bool:
            wording = _wording_of(fact)
            if (
                not fact.id
                or fact.id in older_plugins
                or any((x, wording.hash) in known for x in wording.ids)
            ):
                return False
            # A merge keeps a fact that both branches saved only once, under either id.
            merged = wording.hash in hashes and wording._replace(content=None, pending=True) not in present
            return not (wording._replace(pending=True) in present or merged or self._is_forgotten(fact))

        for state in self._history.at_head:
            fact = state.fact
            if is_unaccounted(fact) and not self._is_being_removed(self._removed.commits(_wording_of(fact))):
                yield state
        for commit in self._history.on_this_branch:
            if commit.removed and self._history.is_own(commit):
                yield from (state for state in commit.removed if is_unaccounted(state.fact))

    def _is_forgotten(self, fact: Fact) -> bool:
        return self._is_forgotten_text(_wording_of(fact))

    def _is_forgotten_text(self, wording: _Wording) -> bool:
        return any(forgotten.names(wording.hash or "", *wording.ids) for forgotten in self._forgotten)

    @cached_property
    def _at_head(self) -> _Sightings:
        return _Sightings((_wording_of(state.fact), None) for state in self._history.at_head)

    @cached_property
    def _added(self) -> _Sightings:
        return _Sightings(
            (_wording_of(x.fact), commit) for commit in self._history.commits for x in commit.added
        )

    @cached_property
    def _removed(self) -> _Sightings:
        commits = self._history.commits
        return _Sightings((_wording_of(x.fact), commit) for commit in commits for x in commit.removed)

    @cached_property
    def _recorded(self) -> _Sightings:
        """The wordings that memidx has given an entry in this repository."""
        return _Sightings((_wording_in(record), None) for record in self._records if record.hash)

    @cached_property
    def _replaced(self) -> _Sightings:
        """The wordings that memidx has changed or removed in this repository."""
        before = (x._replace(hash=x.was_hash, text=x.was, pending=None) for x in self._records if x.was_hash)
        return _Sightings((_wording_in(record), None) for record in before)


def _wording_of(fact: Fact) -> _Wording:
    ids = frozenset([fact.id, fact.was_id or fact.id])
    return _Wording(fact_hash(fact.topic, fact.content), ids, fact.content, fact.pending)


def _wording_in(record: Record) -> _Wording:
    content = fact_in(record.text).content if record.text and not record.masked else None
    ids = frozenset([record.id, record.was_id or record.id])
    return _Wording(record.hash, ids, content, bool(record.pending))


def _version_of(state: State) -> Version:
    """Return a committed entry as the journal would have had it."""
    return Version(
        EntryLife(), state.fact.handle, record_of(state), "archived" if state.archived else "active"
    )
