"""`search` in past conversations: from a question's terms and filters to its passages."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import islice
from typing import NamedTuple

from memidx.core.journal.records import parse_time
from memidx.core.keywords import recency
from memidx.core.masking import MASK, mask
from memidx.core.passages import without_speakers
from memidx.core.rows import Row, to_hit
from memidx.index.database import Database, IndexDamagedError
from memidx.index.search.fts_tables import PASSAGE_BITS
from memidx.index.search.periods import Period
from memidx.index.search.question import Filters, Question
from memidx.index.search.snippets import held_terms
from memidx.index.search.turn_corpus import TurnCorpus, Weights, turn_corpus_of
from memidx.index.search.turn_ranking import (
    Evidence,
    evidence_for,
    passage_scores,
    ranked_passages,
    turn_scores,
)
from memidx.store.digests import CANDIDATES_NAME
from memidx.types import Hit

_PASSAGE = f"""SELECT text, nullif(folder, ''), path, turns.line + passages.line, at
    FROM passages JOIN turns ON number = passages.id >> {PASSAGE_BITS} JOIN files ON files.id = file
    WHERE passages.id = ?"""


class Selected(NamedTuple):
    """The turns of one digest that pass a question's filters."""

    path: str
    project: str | None
    times: set[str]


def search(database: Database, question: Question, projects: frozenset[str | None]) -> list[Hit]:
    """Return the passages of these projects' turns that best answer a question. Raises IndexDamagedError."""
    corpus = turn_corpus_of(database, projects, question.spare_numpy)
    if not corpus.turns:
        return []
    evidence = evidence_for(corpus, question.terms)
    return list(islice(_hits(database, question, corpus, evidence), question.limit))


def count(database: Database, question: Question, projects: frozenset[str | None]) -> int:
    """Return how many passages `search` could give."""
    corpus = turn_corpus_of(database, projects, question.spare_numpy)
    return len(_scores(database, question, corpus, evidence_for(corpus, question.terms)).places)


def selected(
    database: Database, question: Question, period: Period | None, projects: frozenset[str | None]
) -> list[Selected]:
    """Return the digests with turns that pass the filters and lie in the period, the latest first."""
    corpus = turn_corpus_of(database, projects, question.spare_numpy)
    places = _passing(
        corpus, question.filters, _dated(corpus, period) if period else range(len(corpus.turns))
    )
    times: dict[int, set[str]] = {}
    for turn in map(corpus.turns.__getitem__, places):
        times.setdefault(turn.file, set()).add(turn.at)
    query = "SELECT path, nullif(folder, '') FROM files WHERE id = ?"
    found = ((database.connection.execute(query, (file,)).fetchone(), at) for file, at in times.items())
    return [Selected(path, project, at) for (path, project), at in found]


def _hits(
    database: Database, question: Question, corpus: TurnCorpus, evidence: Sequence[Evidence]
) -> Iterator[Hit]:
    terms = [found.term for found in evidence]
    for id, score in ranked_passages(corpus, _scores(database, question, corpus, evidence)):
        if (found := database.connection.execute(_PASSAGE, (id,)).fetchone()) is None:
            raise IndexDamagedError
        text, project, path, line, at = found
        one_line = " ".join(text.split())
        shown = mask(one_line, question.scan).text
        if question.masked and shown != one_line and not held_terms(terms, shown.replace(MASK, " ")):
            continue
        name = os.path.basename(path)
        session = None if name == CANDIDATES_NAME else name.removesuffix(".md")
        row = Row(
            without_speakers(text), "turn", project, path, line, recency(at, None), at=at, session=session
        )
        yield to_hit(row, round(score, 4), shown)


def _scores(
    database: Database, question: Question, corpus: TurnCorpus, evidence: Sequence[Evidence]
) -> Weights:
    """Return the score of each passage that bears on the question and passes its filters."""
    columns = corpus.columns
    scores = turn_scores(corpus, evidence, _dated(corpus, question.period) if question.period else ())
    blended = False
    if corpus.turns and question.model and question.model.can_read(question.text):
        from memidx.index.search.vectors import with_meaning  # imports numpy and threads

        scores, blended = with_meaning(database, corpus, scores, question.model, question.text), True
    if any(question.filters):
        passing = columns.of(_passing(corpus, question.filters, columns.nonzero(scores)))
        kept, scores = columns.take(scores, passing), columns.zeros(len(scores))
        columns.add(scores, passing, kept)
    return passage_scores(corpus, evidence, scores, blended)


def _dated(corpus: TurnCorpus, period: Period) -> list[int]:
    """Return the places of the period's turns, by the local calendar, in order."""
    times = [turn.at[:10] for turn in corpus.turns if "1971" < turn.at < "3000"]
    try:
        earliest, latest = (date.fromisoformat(pick(times)).toordinal() for pick in (min, max))
    except ValueError:  # there is no turn, or one was edited to have no real date
        earliest = latest = date.today().toordinal()
    found: set[int] = set()
    for span in period.spans(earliest, latest):
        first, last = (date.fromordinal(max(day, date(1971, 1, 1).toordinal())).isoformat() for day in span)
        days = Filters(parse_time(first), parse_time(last, True))
        found.update(_passing(corpus, days, range(len(corpus.turns))))
    return sorted(found)


def _passing(corpus: TurnCorpus, filters: Filters, places: Iterable[int]) -> list[int]:
    """Return those of the places whose turns pass the filters."""
    since, until = filters.since or "", filters.until or "9"
    naming = _naming(corpus, filters.file) if filters.file else None
    return [
        place
        for place in places
        if since <= (turn := corpus.turns[place]).at <= until and filters.host in (None, turn.host)
        if naming is None or turn.number in naming
    ]


def _naming(corpus: TurnCorpus, path: str) -> set[int]:
    """Return the turns that changed or name the file, or something in the folder if the path ends with `/`.

    A text may name only the end of the path, or all of it from the root of the disk.
    """
    parts = path.removesuffix("/").split("/")
    ends = "|".join(re.escape("/".join(parts[start:])) for start in range(len(parts)))
    whole = rf"[/~][\w./-]*/{re.escape('/'.join(parts))}"
    follows = "/" if path.endswith("/") else r"(?![\w-]|\.\w)"
    names_it = re.compile(rf"(?a)(?<![\w./-])(?:(?:\./)?(?:{ends})|{whole}){follows}").search
    return {id >> PASSAGE_BITS for id, text in corpus.passages_holding(parts[-1]) if names_it(text)}
