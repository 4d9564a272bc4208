"""`find` over many projects.

The bitmaps give each fact the highest score that it could have. Facts are fetched from the best bound
down and judged on their real text, until none that is left can enter the answer: exact by construction.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import Any

from pyroaring import BitMap

from memidx.core.keywords import Keywords
from memidx.core.rows import Query, Ranked, Row, best_hits, rank_rows, tie_break
from memidx.index.database import Database, IndexDamagedError
from memidx.index.find.grams import keys_of_literal
from memidx.index.find.postings import NOTHING, Postings
from memidx.index.find.row_cache import IS_FACT, RowCache
from memidx.index.find.tiers import tiers
from memidx.index.row_table import select_rows
from memidx.types import Hit

_LARGEST_BATCH = 256


def find(database: Database, query: Query, resident: bool, narrow: bool) -> list[Hit]:
    """Return the best facts for a keyword query. Raises IndexDamagedError.

    A `resident` process holds what it can in memory; any other scans the rows added since the build.

    `narrow` says that many of the indexed projects are out of the query's reach.
    """
    postings, row_cache = database.cached_until_changed(_caught_up) if resident else database.cached(_stored)
    search = _Search(row_cache, database.built, query, postings.needing_masks if query.masked else NOTHING)
    try:
        if not resident:
            search.judge(_added_since_build(database, query.keywords), query)
        search.take(_candidates(postings, query, narrow))
    except TypeError as error:  # a row with the wrong things in it
        raise IndexDamagedError from error
    return best_hits(search.best, query.limit)


def _stored(database: Database) -> tuple[Postings, RowCache]:
    """Open the bitmaps and rows that the build stored."""
    return Postings(database.connection), RowCache(database)


def _preload(database: Database) -> None:
    """Read the bitmaps now, and leave the rows, which take longer, to be read between questions."""
    postings, row_cache = database.cached(_stored)
    postings.blobs.preload()
    database.chores.append(row_cache.hold_newest())


def _caught_up(database: Database) -> tuple[Postings, RowCache]:
    """Return the bitmaps and rows, extended with the changes since the build."""
    database.cached(_preload)
    postings, row_cache = database.cached(_stored)
    numbers, rows = row_cache.catch_up()
    if numbers:
        postings.add(numbers, rows)
    return postings, row_cache


class _Search:
    """The best hits so far for one query. A bound is the highest score that a fact could have."""

    def __init__(self, row_cache: RowCache, built: int, query: Query, needing_masks: BitMap) -> None:
        self.row_cache, self.built, self.query, self.limit = row_cache, built, query, query.limit
        self.needing_masks = needing_masks
        self.unmasked_query = query._replace(masked=False) if query.masked else query
        self.best: list[Ranked] = []

    def could_take(self, start: tuple[Any, ...]) -> bool:
        """Tell whether a hit whose sort key starts like this might enter the answer."""
        return len(self.best) < self.limit or start < self.best[-1]

    def is_beaten(self, bound: int, rows: list[Row]) -> bool:
        """Tell whether any row, even at its highest possible score, would not precede the worst hit."""
        worst = self.best[-1]
        return any((-bound, tie_break(row)) >= (worst.minus_score, worst.tie_break) for row in rows)

    def judge(self, rows: Iterable[Row], query: Query) -> None:
        """Score the rows on their real text, and keep the best."""
        self.best += rank_rows(query, rows)
        self.best.sort()
        del self.best[self.limit :]

    def fetch_and_judge(self, positions: Sequence[int]) -> list[Row]:
        """Judge the facts at these positions, and return their rows."""
        rows = self.row_cache.rows(positions)
        needs_masks = any(map(self.needing_masks.__contains__, positions))
        self.judge(rows, self.query if needs_masks else self.unmasked_query)
        return rows

    def take(self, by_bound: Iterable[tuple[int, BitMap]]) -> None:
        """Judge the candidates, from the highest bound down, until no more can enter the answer."""
        waiting: list[int] = []  # from tiers too small to fill the answer, which are judged together
        for bound, tier in by_bound:
            if len(self.best) + len(waiting) + len(tier) < min(self.limit, _LARGEST_BATCH):
                waiting += tier
                continue
            if waiting:
                self.fetch_and_judge(waiting)
                waiting = []
            if self.could_take((-bound,)):
                self.take_tier(bound, tier)
            if not self.could_take((1 - bound,)):
                return
        if waiting:
            self.fetch_and_judge(waiting)

    def take_tier(self, bound: int, tier: BitMap) -> None:
        """Judge candidates that share a bound, newest first, until no more can enter the answer."""
        ranks: Iterator[int] = iter(tier)
        if (places := self.row_cache.late_places) and tier.max() > self.built:
            ranks = islice(tier, tier.rank(self.built))
            newest_first = self.row_cache.late_in_order(tier)
            promising = takewhile(lambda number: self.could_take((-bound, places[number])), newest_first)
            for batch in self.batches(bound, promising):
                self.fetch_and_judge(batch)
        for batch in self.batches(bound, ranks):
            rows = self.fetch_and_judge(batch)
            # Every later rank sorts after all of these.
            if len(self.best) == self.limit and self.is_beaten(bound, rows):
                break

    def batches(self, bound: int, positions: Iterator[int]) -> Iterator[tuple[int, ...]]:
        """Yield growing batches. The first would just fill the answer if all reached their bound."""
        size = max(1, self.limit - bisect_left(self.best, (1 - bound,)))
        while batch := tuple(islice(positions, min(size, _LARGEST_BATCH))):
            yield batch
            size += size // 2 + 1


def _added_since_build(database: Database, keywords: Keywords) -> Iterable[Row]:
    """Return the facts added since the build that may hold a keyword."""
    condition = f"number > ? AND {IS_FACT}"
    words = () if keywords.literal else keywords.folded
    if words:
        marks = [f"?{number}" for number in range(2, len(words) + 2)]
        tests = [f"instr(folded_content, {mark}) OR instr(folded_topic, {mark})" for mark in marks]
        condition += f" AND ({' OR '.join(tests)})"
    return select_rows(database.connection, condition, database.built, *words)


def _candidates(postings: Postings, query: Query, narrow: bool) -> Iterator[tuple[int, BitMap]]:
    """Return the facts that may be hits, grouped by their highest possible score, best first."""
    allowed = postings.of_projects(query.projects) if narrow or not any(query.keywords) else None
    if query.topic is not None:
        on_topic = postings.with_facet("topic", query.topic)
        allowed = on_topic if allowed is None else on_topic & allowed
    if allowed is not None and not any(query.keywords):
        return iter([(0, allowed)] if allowed else [])
    addends = []
    folded, literal = query.keywords
    for in_topic, anywhere in (
        *map(postings.of_word, folded),
        *map(postings.of_grams, map(keys_of_literal, literal)),
    ):
        if allowed is not None:
            in_topic, anywhere = in_topic & allowed, anywhere & allowed
        addends += [(0, anywhere), (1, in_topic)]  # 1 for being there, and 2 more in the topic
    return tiers(addends)
