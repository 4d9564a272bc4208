"""A searchable thing, and the one judgement of whether and how well it answers a keyword query."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from memidx.core.fact import handle_of
from memidx.core.keywords import Keywords
from memidx.core.masking import MASK, mask
from memidx.core.text import fold, topic_key
from memidx.types import Hit, Kind


class Row(NamedTuple):
    """A fact, page or turn. The index stores these fields, in this order."""

    id: str | None
    topic: str | None
    content: str
    at: str | None
    section: str | None
    area: str | None
    project: str | None
    path: str
    kind: Kind
    pending: int
    disputed: int
    obsolete: int
    folded_topic: str
    folded_content: str
    recency: int
    line: int


class Query(NamedTuple):
    keywords: Keywords  # with none, every entry that passes the filters is a hit
    projects: frozenset[str | None]  # the roots in reach; None stands for the user's memory
    limit: int
    topic: str | None = None  # a `topic_key`
    obsolete: bool = False
    pending: bool = False
    masked: bool = False  # a keyword counts only if it still matches after masking


# Sorts best first: minus the score, recency, project, archived or not, line. The row comes last.
Ranked = tuple[int, int, str, bool, int, Sequence[Any]]


def ranked(query: Query, rows: Iterable[Sequence[Any]]) -> list[Ranked]:
    """The rows that are hits, unsorted. They may be plain tuples, as SQLite gives them."""
    keywords, projects, _, wanted_topic, with_obsolete, with_pending, masked = query
    score_of, needs_match = keywords.score, any(keywords)
    hits: list[Ranked] = []
    for row in rows:
        _, topic, content, _, _, _, project, _, _, pending, _, obsolete, in_topic, in_content, _, _ = row
        score = score_of(topic, content, in_topic, in_content)
        if score and masked:
            score = min(score, _score_after_masking(keywords, topic, content, score))
        if (
            (score or not needs_match)
            and project in projects
            and (with_pending or not pending)
            and (with_obsolete or not obsolete)
            and (wanted_topic is None or topic_key(topic) == wanted_topic)
        ):
            hits.append((-score, *place_among_equals(row), row))
    return hits


def place_among_equals(row: Sequence[Any]) -> tuple[int, str, bool, int]:
    """The part of a `Ranked` that follows the score."""
    return row[14], row[6] or "", row[8] != "fact", row[15]


def _score_after_masking(keywords: Keywords, topic: str | None, content: str, unmasked: int) -> int:
    shown_topic, shown_content = mask(topic or ""), mask(content)
    if not (shown_topic.places or shown_content.places):
        return unmasked
    topic, content = shown_topic.text.replace(MASK, " "), shown_content.text.replace(MASK, " ")
    return keywords.score(topic, content, fold(topic), fold(content))


def to_hit(row: Sequence[Any], score: float, snippet: str | None = None) -> Hit:
    entry_id, topic, content, at, section, area, project, path, kind, pending, disputed, _, _, _, _, line = (
        row
    )
    scope = "project" if project else "user"
    entry = (entry_id, topic, content, at, section, area, pending == 1, scope, project, path, line)
    handle = entry_id or (handle_of(topic, content) if kind in ("fact", "archived") else "")
    # Skips the named tuple's own constructor, which costs as much as fetching the row.
    return tuple.__new__(Hit, (*entry, score, kind, disputed == 1, snippet, handle))


def best_hits(hits: list[Ranked], limit: int) -> list[Hit]:
    hits.sort()
    return [to_hit(hit[5], -hit[0]) for hit in hits[:limit]]
