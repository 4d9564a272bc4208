"""Gathering the pairs of likely repeats into groups, so that a person reads each subject once."""

from collections.abc import Iterable

from memidx.core.document import Document, facts_in_use
from memidx.core.text import fact_key
from memidx.features.facts.neighbours import SimilarPair, similar_pairs
from memidx.features.outdated.names import short_code
from memidx.store.folder import Folder
from memidx.types import Entry

_LARGEST_GROUP = 10  # facts; a longer chain of likenesses has left the subject that it began with


def pair_code(one: str, other: str) -> str:
    """Return what stands for two facts' texts in `unlike`. It outlasts a new id, but not new wording."""
    return short_code(repr(sorted(map(fact_key, (one, other)))), 4)


def open_pairs(folder: Folder, memory: Document, archive: Document) -> list[SimilarPair]:
    """Return the likely repeats of which nobody has said that they are not the same, the most alike first."""
    pairs = similar_pairs(folder, memory, archive)
    if settled := {code for fact in facts_in_use(memory, archive) for code in fact.unlike}:
        return [pair for pair in pairs if pair_code(pair.older.content, pair.newer.content) not in settled]
    return pairs


def group_repeats(pairs: Iterable[SimilarPair]) -> list[tuple[Entry, ...]]:
    """Return the groups that these pairs link. The pairs come, and the groups go, the most alike first.

    A group starts and ends with its most alike pair. Every fact is in a group with the one that is most like
    it, so a fact whose group is full may be in a second.
    """
    groups: dict[SimilarPair, list[Entry]] = {}  # by their most alike pairs
    group_of: dict[Entry, SimilarPair] = {}
    for pair in pairs:
        joined = {group_of[fact] for fact in (pair.older, pair.newer) if fact in group_of}
        members = [fact for key in sorted(joined, key=_surest_first) for fact in groups[key]]
        members = list(dict.fromkeys([*members, pair.older, pair.newer]))
        if len(members) <= _LARGEST_GROUP:
            surest = min(joined, key=_surest_first, default=pair)
            for key in joined - {surest}:
                del groups[key]
            groups[surest] = members
            group_of |= {fact: surest for fact in members if group_of.get(fact) in (None, *joined)}
        elif pair.older not in group_of or pair.newer not in group_of:
            groups[pair] = [pair.older, pair.newer]
            group_of.setdefault(pair.older, pair)
            group_of.setdefault(pair.newer, pair)
    return [(older, *others, newer) for older, newer, *others in groups.values()]


def _surest_first(pair: SimilarPair) -> tuple[float, int, int]:
    return -pair.score, pair.newer.line, pair.older.line
