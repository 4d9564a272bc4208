"""`find` over many projects.

The bitmaps give each fact the highest score that it could have. Facts are fetched from the best bound
down and judged on their real text, until none that is left can enter the answer: exact by construction.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, takewhile
from typing import Any

from pyroaring import BitMap

from memidx.index.database import Database
from memidx.index.grams import facet_key, grams_of, grams_of_literal
from memidx.index.items import COLUMNS
from memidx.index.postings import IS_FACT, Postings
from memidx.index.tiers import tiers
from memidx.rules.keywords import Keywords
from memidx.rules.rows import Query, Ranked, best_hits, place_among_equals, ranked
from memidx.types import Hit

_LARGEST_BATCH = 256


def find(database: Database, query: Query, resident: bool, narrow: bool) -> list[Hit]:
    """A `resident` process indexes the facts added since the build; any other reads through them.

    `narrow` says that many of the indexed projects are out of the query's reach.
    """
    postings = database.lasting(Postings)
    search = _Search(database, postings, query)
    if resident:
        database.until_changed(_catch_up)
    else:
        search.judge(_unindexed(database, query.keywords))
    for bound, tier in _candidates(postings, query, narrow):
        if not search.could_take((-bound,)):
            break
        search.take_tier(bound, tier)
        if not search.could_take((1 - bound,)):  # spares working out the next tier
            break
    return best_hits(search.best, query.limit)


class _Search:
    def __init__(self, database: Database, postings: Postings, query: Query) -> None:
        self.database, self.postings, self.query = database, postings, query
        self.best: list[Ranked] = []

    def could_take(self, start: tuple[Any, ...]) -> bool:
        """Whether a hit whose sort key starts like this might enter the answer."""
        return len(self.best) < self.query.limit or start < self.best[-1]

    def judge(self, rows: Iterable[Sequence[Any]]) -> None:
        self.best += ranked(self.query, rows)
        self.best.sort()
        del self.best[self.query.limit :]

    def take_tier(self, bound: int, tier: BitMap) -> None:
        late, built = self.postings.late, self.database.built
        if late and tier.max() > built:
            newest_first = self.postings.late_in_order(tier)
            promising = takewhile(lambda number: self.could_take((-bound, *late[number])), newest_first)
            for _ in self.judge_in_batches(bound, promising):
                pass
            ranks: Iterator[int] = islice(tier, tier.rank(built))
        else:
            ranks = iter(tier)
        for rows in self.judge_in_batches(bound, map(self.postings.numbers.__getitem__, ranks)):
            # Every later rank sorts after all of these.
            full = len(self.best) == self.query.limit
            if full and rows and (-bound, *max(map(place_among_equals, rows))) >= self.best[-1][:5]:
                break

    def judge_in_batches(self, bound: int, numbers: Iterator[int]) -> Iterator[list[Any]]:
        """Starts with just as many facts as would fill the answer if all were as good as their bound."""
        size = max(1, self.query.limit - bisect_left(self.best, (1 - bound,)))
        while batch := tuple(islice(numbers, min(size, _LARGEST_BATCH))):
            rows = self.database.connection.execute(_fetch(len(batch)), batch).fetchall()
            self.judge(rows)
            yield rows
            size += size // 2 + 1


@cache
def _fetch(count: int) -> str:
    return f"SELECT {COLUMNS} FROM items WHERE number IN ({', '.join('?' * count)})"


def _catch_up(database: Database) -> None:
    database.lasting(Postings).catch_up()


def _unindexed(database: Database, keywords: Keywords) -> Iterable[Sequence[Any]]:
    query = f"SELECT {COLUMNS} FROM items WHERE number > ? AND {IS_FACT}"
    words = () if keywords.literal else keywords.folded
    if words:
        tests = (
            f"instr(folded_content, ?{n}) OR instr(folded_topic, ?{n})" for n in range(2, len(words) + 2)
        )
        query += f" AND ({' OR '.join(tests)})"
    return database.connection.execute(query, (database.built, *words))


def _candidates(postings: Postings, query: Query, narrow: bool) -> Iterator[tuple[int, BitMap]]:
    """Facts that may be hits, by the highest score that they could have."""
    allowed = postings.of_projects(query.projects) if narrow or not any(query.keywords) else None
    if query.topic is not None:
        on_topic = postings.get(facet_key("topic", query.topic))[1]
        allowed = on_topic if allowed is None else on_topic & allowed
    if allowed is not None and not any(query.keywords):
        return iter([(0, allowed)] if allowed else [])
    addends = []
    for grams in (*map(grams_of, query.keywords.folded), *map(grams_of_literal, query.keywords.literal)):
        in_topic, anywhere = postings.holding_all(grams)
        if allowed is not None:
            in_topic, anywhere = in_topic & allowed, anywhere & allowed
        addends += [(0, anywhere), (1, in_topic)]  # 1 for being there, and 2 more in the topic
    return tiers(addends)
