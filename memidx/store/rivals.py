"""Finding two entries on one topic that were each saved without sight of the other, and then merged."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

from memidx.core.fact import Fact, areas_overlap
from memidx.core.journal.comparison import Comparison, StoredFact
from memidx.core.journal.replay import Version, is_a_conclusion
from memidx.core.text import topic_key
from memidx.store.git_history import Commit, GitHistory

_MOST_ON_A_TOPIC = 20  # more than this is a list, not a set of conclusions


def are_on_one_subject(one: Fact, other: Fact) -> bool:
    """Tell whether two entries have one topic, and are not for two different areas."""
    return areas_overlap(one, other) and topic_key(one.topic) == topic_key(other.topic) != ""


def have_a_shared_topic(facts: Sequence[Fact]) -> bool:
    """Tell whether two of the saved entries in use have one topic."""
    topics = [topic_key(fact.topic) for fact in facts if fact.id and fact.topic and not fact.pending]
    return len(set(topics)) < len(topics)


def find_rivals(
    comparison: Comparison, history: GitHistory | None
) -> Iterator[tuple[StoredFact, StoredFact]]:
    """Yield such pairs, the earlier entry first. Raises ReadError."""
    # An entry with `conflict-with` or `was-id` has been through a merge that judged it already.
    untouched = [
        x
        for x in comparison.entries
        if x.fact.id
        and (not x.archived or x.fact.is_overflow_in_use)
        and not (x.fact.pending or x.fact.conflict_with or x.fact.was_id)
    ]
    pairs = list(_by_journal(comparison, untouched))
    if history:
        pairs += _by_commits(comparison, untouched, history)
    for earlier, later in pairs:
        differ = earlier.hash != later.hash and are_on_one_subject(earlier.fact, later.fact)
        if differ and not any(_was_judged(comparison, history, entry) for entry in (earlier, later)):
            yield earlier, later


def _by_journal(comparison: Comparison, entries: list[StoredFact]) -> Iterator[tuple[StoredFact, StoredFact]]:
    """Yield the pairs that the journal shows, where it tells of both branches."""
    versions = {x: comparison.versions[x] for x in entries if x in comparison.versions}
    by_life = {version.life: entry for entry, version in versions.items()}
    for entry, version in versions.items():
        yield from ((by_life[life], entry) for life in version.rivals if life in by_life)


def _by_commits(
    comparison: Comparison, entries: list[StoredFact], history: GitHistory
) -> Iterator[tuple[StoredFact, StoredFact]]:
    """Yield the pairs in which the journal knows of one entry at most."""
    by_topic: dict[str, list[StoredFact]] = {}
    for entry in entries:
        by_topic.setdefault(topic_key(entry.fact.topic), []).append(entry)
    by_topic.pop("", None)

    def is_journaled(entry: StoredFact) -> bool:
        return entry in comparison.versions and comparison.versions[entry].record.hash == entry.hash

    @cache
    def commit_of(entry: StoredFact) -> Commit | None:
        return _commit_that_added(history, entry.fact)

    def has_seen(entry: StoredFact, other: StoredFact) -> bool:
        if is_journaled(entry):  # this holds even after a rebase
            return not _was_a_conclusion(comparison.versions[entry])
        own, others = commit_of(entry), commit_of(other)
        return own is None or (others is not None and others.name in history.ancestors(own))

    for group in by_topic.values():
        if len(group) > _MOST_ON_A_TOPIC:
            continue
        for one, other in combinations(group, 2):
            if not (
                (is_journaled(one) and is_journaled(other)) or has_seen(one, other) or has_seen(other, one)
            ):
                yield one, other


def _was_a_conclusion(version: Version) -> bool:
    """Tell whether the entry was saved on a topic that had none. Overflow is saved and then archived."""
    txn = version.record.txn
    return any(is_a_conclusion(record) for record in version.life.records if record.txn == txn)


def _commit_that_added(history: GitHistory, fact: Fact) -> Commit | None:
    """Return the last commit on this branch that put the entry in use, rather than rewording it."""
    for commit in history.on_this_branch:
        added, removed = (
            [x.fact for x in states if x.is_in_use and x.fact.id == fact.id]
            for states in (commit.added, commit.removed)
        )
        if not removed and any(x.content == fact.content for x in added):
            return commit
    return None


def _was_judged(comparison: Comparison, history: GitHistory | None, entry: StoredFact) -> bool:
    """Tell whether the entry was once pending, so that a person has since chosen to keep it."""
    life = comparison.life_of(entry)
    if life and any(record.op == "resolve" for record in life.records):
        return True
    if not history:
        return False
    removed = (state.fact for commit in history.on_this_branch for state in commit.removed)
    return any(fact.pending and fact.content == entry.fact.content for fact in removed)
