"""Grouping turns by what they are about."""

from collections import Counter
from collections.abc import Sequence
from math import hypot, log

from memidx.core.digest_format import Turn
from memidx.index.search.terms import question_terms

_ALIKE = 0.2  # the cosine at which two turns share a subject
_FOLLOW_UP_TERMS = 2  # a prompt with no more, such as "fix it", goes on with the subject before

Vector = dict[str, float]


def group_by_subject(turns: Sequence[Turn]) -> list[list[Turn]]:
    """Group the turns by subject, keeping their order. Each joins the earlier turn that is most like it."""
    vectors = _term_vectors(turns)
    subjects: list[int] = []
    latest: dict[str, int] = {}
    for number, (turn, vector) in enumerate(zip(turns, vectors, strict=True)):
        likeness = [sum(x * other.get(term, 0) for term, x in vector.items()) for other in vectors[:number]]
        if (best := max(likeness, default=0)) >= _ALIKE:
            subjects.append(subjects[likeness.index(best)])
        elif turn.path in latest and len(_distinct_terms(turn.user)) <= _FOLLOW_UP_TERMS:
            subjects.append(latest[turn.path])
        else:
            subjects.append(number)
        latest[turn.path] = subjects[-1]
    groups: dict[int, list[Turn]] = {}
    for subject, turn in zip(subjects, turns, strict=True):
        groups.setdefault(subject, []).append(turn)
    return list(groups.values())


def _distinct_terms(text: str) -> set[str]:
    return {term.text for term in question_terms(text) if len(term.text) > 1}


def _term_vectors(turns: Sequence[Turn]) -> list[Vector]:
    """Return a unit-length vector of terms for each turn, in which the rarer terms weigh more."""
    terms = [_distinct_terms(f"{turn.user}\n{turn.assistant}") for turn in turns]
    spread = Counter(term for held in terms for term in held)
    vectors = []
    for held in terms:
        weights = {term: log(1 + len(turns) / spread[term]) ** 0.5 for term in sorted(held)}
        length = hypot(*weights.values())
        vectors.append({term: weight / length for term, weight in weights.items()})
    return vectors
