"""The row that stands for a fact, page or turn in a query, and how rows are ranked by keywords.

A field that `Fact`, `Row` and `Hit` share by name is carried from one to the next, and gets a column.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from memidx.core.fact import Fact, handle_of
from memidx.core.keywords import Keywords, recency
from memidx.core.masking import MASK, mask
from memidx.core.text import fold, topic_key
from memidx.types import Hit, Kind

FACT_KINDS: tuple[Kind, ...] = ("fact", "archived")


class Row(NamedTuple):
    """A fact, page or turn, as the index stores it: each field is text, an integer or None.

    Give a new field a default, so that the loaders of pages and turns need not mention it.
    """

    content: str
    kind: Kind
    project: str | None  # the project's root; None for the user's memory
    path: str
    line: int
    recency: int  # sorts the newest first; see `keywords.recency`
    id: str | None = None
    topic: str | None = None
    at: str | None = None
    section: str | None = None
    area: str | None = None
    pending: int = 0
    disputed: int = 0
    obsolete: int = 0
    overflow: int = 0
    files: str = ""  # one a line
    session: str | None = None
    under: str = ""
    alias: str | None = None
    folded_topic: str = ""  # the folded texts are for the keyword rule, which covers only facts
    folded_content: str = ""  # worth keeping only for a row that is scanned; see `with_folded`


# Takes the values in the order of `Row._fields`, as SQLite gives them. It is twice as quick as `Row._make`.
row_from_columns: "partial[Row]" = partial(tuple.__new__, Row)


def rows_from_facts(
    facts: Sequence[Fact], project: str | None, path: str, kind: Kind, disputed_ids: frozenset[str]
) -> list[Row]:
    """Return a row for each fact of one file. A field not worked out here is copied from the fact."""

    def values_of(field: str) -> Iterator[Any]:
        return map(attrgetter(field), facts)

    folded_topics = {topic: fold(topic or "") for topic in set(values_of("topic"))}
    worked_out: dict[str, Iterable[Any]] = {
        "kind": repeat(kind),
        "project": repeat(project),
        "path": repeat(path),
        "line": [fact.start + 1 for fact in facts],
        "recency": map(recency, values_of("at"), values_of("id")),
        "pending": map(int, values_of("pending")),
        "disputed": [int(fact.id in disputed_ids) for fact in facts],
        "obsolete": map(int, values_of("obsolete")),
        "overflow": map(int, values_of("overflow")),
        "files": map("\n".join, values_of("files")),
        "session": repeat(None),
        "folded_topic": [folded_topics[fact.topic] for fact in facts],
        "folded_content": repeat(""),
    }
    columns = [worked_out[field] if field in worked_out else values_of(field) for field in Row._fields]
    return list(map(row_from_columns, zip(*columns, strict=False)))


def with_folded(rows: Iterable[Row]) -> list[Row]:
    """Return the rows with their content folded ahead, which spares each query that scans them the work."""
    return [row._replace(folded_content=fold(row.content)) for row in rows]


class Query(NamedTuple):
    """A keyword query, with the filters that a row must pass."""

    keywords: Keywords  # with none, every entry that passes the filters is a hit
    projects: frozenset[str | None]  # the roots in reach; None stands for the user's memory
    limit: int
    topic: str | None = None  # a `topic_key`
    obsolete: bool = False
    pending: bool = False
    masked: bool = False  # a keyword counts only if it still matches after masking


TieBreak = tuple[int, str, bool, int]


class Ranked(NamedTuple):
    """A row that answers a query. These sort best first."""

    minus_score: int
    tie_break: TieBreak
    row: Row


def rank_rows(query: Query, rows: Iterable[Row]) -> list[Ranked]:
    """Score the rows, and return those that answer the query, unsorted."""
    keywords, projects, masked, wanted_topic = query.keywords, query.projects, query.masked, query.topic
    score_of, needs_match = keywords.score, any(keywords)
    hits: list[Ranked] = []
    for row in rows:
        score = score_of(row.topic, row.content, row.folded_topic, row.folded_content or fold(row.content))
        if score and masked and (needs_masking(row.topic) or needs_masking(row.content)):
            score = min(score, _score_after_masking(keywords, row.topic, row.content))
        if (
            (score or not needs_match)
            and row.project in projects
            and (not row.pending or query.pending)
            and (not row.obsolete or query.obsolete)
            and (wanted_topic is None or topic_key(row.topic) == wanted_topic)
        ):
            hits.append(Ranked(-score, tie_break(row), row))
    return hits


def tie_break(row: Row) -> TieBreak:
    """Return what orders rows of equal score: newest first, then by project, live before archived, line."""
    return row.recency, row.project or "", row.kind != "fact", row.line


def needs_masking(text: str | None) -> bool:
    """Tell whether masking would change a row's topic or content, and so might lower its score."""
    return bool(text and mask(text).places)


def _score_after_masking(keywords: Keywords, topic: str | None, content: str) -> int:
    """Return the score that the text has once its secrets are removed."""
    topic, content = (mask(text).text.replace(MASK, " ") for text in (topic or "", content))
    return keywords.score(topic, content, fold(topic), fold(content))


# The fields of a `Hit` that `to_hit` works out, in its order. The others are copied from the row by name.
_WORKED_OUT = ("score", "snippet", "scope", "handle", "pending", "disputed", "overflow", "files", "marks")
_pick_hit_fields = itemgetter(*map((_WORKED_OUT + Row._fields).index, Hit._fields))


def to_hit(row: Row, score: float, snippet: str | None = None) -> Hit:
    """Return the row as a public result."""
    scope = "project" if row.project else "user"
    handle = row.alias or row.id or (handle_of(row.topic, row.content) if row.kind in FACT_KINDS else "")
    files = tuple(row.files.split("\n")) if row.files else ()
    worked_out = (
        score,
        snippet,
        scope,
        handle,
        row.pending == 1,
        row.disputed == 1,
        row.overflow == 1,
        files,
        (),
    )
    return Hit._make(_pick_hit_fields(worked_out + row))


def best_hits(hits: list[Ranked], limit: int) -> list[Hit]:
    """Sort the ranked rows in place, and return the best of them as hits."""
    hits.sort()
    return [to_hit(hit.row, -hit.minus_score) for hit in hits[:limit]]
