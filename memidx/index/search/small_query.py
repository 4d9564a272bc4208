"""`search` among few facts and pages without numpy, whose import takes longer than all the rest of a command.

It takes the steps of `ranking.py` one text at a time, and a test holds the two to the same answers. It knows
only plain questions: whatever has a date, a filter, a model or a masked word is left to `query.py`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from math import log, sqrt
from sqlite3 import Connection
from typing import NamedTuple

from memidx.index.database import Database
from memidx.index.search import bm25, fts_tables
from memidx.index.search.found_rows import FoundRows
from memidx.index.search.layouts import Group, selected_groups
from memidx.index.search.question import Question, Selection
from memidx.index.search.terms import Term
from memidx.types import Hit

_MOST_ROWS = 2000
_MOST_OTHERS = 100  # times as many rows in the index; beyond that, indexing these again is quicker


class _Matches(NamedTuple):
    """What one term gives to each text that holds it, by position."""

    weights: dict[int, float]
    rarity: float
    in_topic: set[int]


def search(database: Database, question: Question, selection: Selection) -> list[Hit] | None:
    """Return what `query.search` would, or None if it must be asked. Raises IndexDamagedError."""
    if (
        question.period
        or question.model
        or any(question.filters)
        or any(x.is_literal for x in question.terms)
    ):
        return None
    groups = selected_groups(database, selection)
    if sum(group.size for group in groups) > _MOST_ROWS:
        return None
    texts = _Texts(groups, selection.pending)
    found = _look_up(database, texts, question.terms)
    terms = sorted(found, key=lambda term: -found[term].rarity)[: bm25.MOST_TERMS]
    evidence = [found[term] for term in terms]
    candidates = texts.candidates(evidence, bm25.candidate_count(question.limit))
    scores = {position: texts.score(position, evidence) for position in candidates}
    best = texts.best(scores, question.limit)
    rows = FoundRows(database.connection, texts.numbers.__getitem__, terms, question.scan)
    if question.masked:
        lenders = {other for position in best for other in (position, *texts.neighbours(position))}
        if any(rows.hidden_terms(x) for x in lenders if any(x in term.weights for term in evidence)):
            return None
    return rows.hits({position: scores[position] for position in best}, [x.rarity for x in evidence])


class _Texts:
    """The texts in reach, each known by its position, as in `ranking.Collection`."""

    def __init__(self, groups: Sequence[Group], with_pending: bool) -> None:
        self.numbers: list[int] = []
        self._days: list[int] = []
        self._day_groups: list[int] = []  # for each text, where its run of one file and one day starts
        kinds, lengths = [], []
        for group in groups:
            last_day = 0
            for text in (x for x in group.texts() if with_pending or not x.pending):
                goes_on = text.day and text.day == last_day
                self._day_groups.append(self._day_groups[-1] if goes_on else len(self.numbers))
                self.numbers.append(text.number)
                self._days.append(last_day := text.day)
                kinds.append(group.kind)
                lengths.append(text.length)
        self._day_sizes = Counter(self._day_groups)
        self._length_norms = _length_norms(kinds, lengths)

    def matches(self, mentions: Counter[int], in_topic: Counter[int], relatives: Iterable[int]) -> _Matches:
        """Return the weight that a term gives to each text that holds it or a related word."""
        size, holders = len(self.numbers), {*mentions, *in_topic, *relatives}
        rarity, related_rarity = bm25.rarity(len(mentions), size), bm25.rarity(len(holders), size)
        topic_rarity, weights = bm25.topic_rarity(rarity, size), {}
        for position in holders:
            norm, named = self._length_norms[position], in_topic[position]
            frequency = bm25.frequency(max(mentions[position] - named, 0), named, norm)
            own = bm25.saturated(frequency) * (topic_rarity if named else rarity)
            weights[position] = max(own, bm25.related_weight(related_rarity, norm))
        return _Matches(weights, rarity, set(in_topic))

    def neighbours(self, position: int, direction: int = 1) -> dict[int, float]:
        """Return the texts that lend words to this one, with their shares; for -1, those that borrow."""
        return {
            other: share
            for offset, share in bm25.NEIGHBOUR_SHARES.items()
            if 0 <= (other := position + direction * offset) < len(self.numbers)
            if self._day_groups[other] == self._day_groups[position]
        }

    def candidates(self, terms: Sequence[_Matches], count: int) -> set[int]:
        """Return the texts that do best on their own words, and their neighbours that hold a term."""
        totals: defaultdict[int, float] = defaultdict(float)
        for term in terms:
            for position, weight in term.weights.items():
                totals[position] += weight
        leaders = self.best(totals, count)
        return {*leaders, *(x for leader in leaders for x in self.neighbours(leader, -1) if x in totals)}

    def score(self, position: int, terms: Sequence[_Matches]) -> float:
        """Return the sum of what each term gives to the text itself or, if that is more, to a neighbour."""
        reliance = 1 / max(self._day_sizes[self._day_groups[position]] - 1, 1)
        for term in terms:
            if position in term.in_topic and len(term.in_topic) > 1:
                reliance = max(reliance, log(len(term.in_topic)) / log(len(self.numbers)))
        shares = {position: 1.0} | {x: share * reliance for x, share in self.neighbours(position).items()}
        return sum(max(term.weights.get(x, 0) * share for x, share in shares.items()) for term in terms)

    def best(self, scores: Mapping[int, float], count: int) -> list[int]:
        """Return the positions with the highest scores. Ties go to the newer text, then the earlier."""
        return sorted(scores, key=lambda x: (-scores[x], -self._days[x], x))[:count]


def _length_norms(kinds: Sequence[str], lengths: Sequence[int]) -> list[float]:
    totals: Counter[str] = Counter()
    for kind, length in zip(kinds, lengths, strict=True):
        totals[kind] += length + 1
    usual = {
        kind: sqrt(totals[kind] / count * totals.total() / len(kinds))
        for kind, count in Counter(kinds).items()
    }
    return [bm25.length_norm(length / usual[kind]) for kind, length in zip(kinds, lengths, strict=True)]


def _look_up(database: Database, texts: _Texts, terms: Sequence[Term]) -> dict[Term, _Matches]:
    """Return the matches of the terms that some text holds, weighted as the question asks."""
    covered = fts_tables.last_covered_row(database.connection)
    if covered > len(texts.numbers) * _MOST_OTHERS:
        covered = 0
    stored = {number: position for position, number in enumerate(texts.numbers) if number <= covered}
    others = {number: position for position, number in enumerate(texts.numbers) if number > covered}
    found = {}
    with closing(fts_tables.in_memory()) as scratch:
        fts_tables.add_in_memory(scratch, fts_tables.texts(database.connection, list(others)))
        tables: list[tuple[Connection, str, dict[int, int]]] = [
            (database.connection, fts_tables.BUILT, stored),
            (database.connection, fts_tables.LATE, stored),
            (scratch, fts_tables.LATE, others),
        ]

        def count(*spans: tuple[str, str]) -> Counter[int]:
            return Counter(
                positions[number]
                for connection, table, positions in tables
                if positions
                for span in spans
                for number in json.loads(f"[{fts_tables.listed_rows(connection, table, *span)}]")
                if number in positions
            )

        for term in terms:
            mentions, relatives = count(fts_tables.only(term.text)), count(*fts_tables.related_spans(term))
            if mentions or relatives:
                in_topic = count(fts_tables.only(fts_tables.IN_TOPIC + term.text))
                found[term] = texts.matches(mentions, in_topic, relatives)
    rarities = {term.text: matches.rarity for term, matches in found.items()}
    for term, matches in found.items():
        weight = term.weight * bm25.new_share(term, rarities)
        matches.weights.update({position: x * weight for position, x in matches.weights.items()})
    return found
