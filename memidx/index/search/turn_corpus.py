"""The turns that one search may see, and what each term gives to them. Without numpy, which loads slowly."""

import json
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import repeat
from operator import rshift
from typing import NamedTuple

from memidx.index.database import Database, IndexDamagedError
from memidx.index.search import bm25, fts_tables
from memidx.index.search.fts_tables import PASSAGE_BITS, PASSAGES
from memidx.index.search.terms import Term

_KEPT_MENTIONS = 500_000
_TERM_COST = 50  # what a remembered term takes up beside its mentions, in the same unit
_TURNS = """SELECT number, file, at, host, length, passages FROM files JOIN turns ON file = files.id
    WHERE loader = 'turns' AND folder = ?"""


class StoredTurn(NamedTuple):
    """What ranking and filtering need to know of a turn."""

    number: int
    file: int
    at: str
    host: str | None
    length: int
    passages: int


class Rarities(NamedTuple):
    """How rare a term is among some texts: by itself, and together with its related words."""

    own: float
    related: float


class Mentions(NamedTuple):
    """Where one term stands, and its BM25 weight in each turn and conversation that holds it."""

    passages: list[int]  # ascending, with an id once for each mention
    relatives: list[int]  # likewise, for related words
    rarities: Rarities  # among passages
    by_turn: dict[int, float]
    by_conversation: dict[int, float]  # by file

    def in_turn(self, number: int, norms: Mapping[int, float]) -> dict[int, float]:
        """Return the term's weight in each passage of the turn that holds it or a related word."""
        low, high = fts_tables.passage_ids(number)
        own = self.passages[bisect_left(self.passages, low) : bisect_left(self.passages, high)]
        related = self.relatives[bisect_left(self.relatives, low) : bisect_left(self.relatives, high)]
        counts: dict[int, int] = {}
        for id in own:
            counts[id] = counts.get(id, 0) + 1
        return _weights(counts, related, norms, self.rarities)


class TurnCorpus:
    """Some projects' turns, with a cache of each term's mentions. It is valid until the data changes."""

    def __init__(self, database: Database, projects: Collection[str | None]) -> None:
        self._connection = database.connection
        self._prefixes = {fts_tables.project_prefix(project) for project in projects}
        found = (row for project in projects for row in self._connection.execute(_TURNS, (project or "",)))
        self.turns = {turn.number: turn for turn in map(StoredTurn._make, found)}
        self.file_of = {turn.number: turn.file for turn in self.turns.values()}
        self.time_of = {turn.number: turn.at for turn in self.turns.values()}
        lengths: Counter[int] = Counter()
        for turn in self.turns.values():
            lengths[turn.file] += turn.length
        self._turn_norms = _length_norms({turn.number: turn.length for turn in self.turns.values()})
        self._conversation_norms = _length_norms(lengths)
        self._passage_count = sum(turn.passages for turn in self.turns.values())
        self._usual_length = lengths.total() / max(self._passage_count, 1)
        self._known: dict[Term, Mentions] = {}
        self._room = _KEPT_MENTIONS
        self._passage_norms: dict[int, dict[int, float]] = {}

    def mentions(self, term: Term) -> Mentions:
        """Return where the term and its related words stand, whatever weight the question gives it."""
        key = term._replace(weight=1)
        if key not in self._known:
            if self._room < 0:
                self._known, self._room = {}, _KEPT_MENTIONS
            found = self._known[key] = self._look_up(term)
            self._room -= len(found.passages) + len(found.relatives) + _TERM_COST
        return self._known[key]

    def passage_norms(self, turn: int) -> dict[int, float]:
        """Return BM25's length norm for each of the turn's passages. Raises IndexDamagedError."""
        if turn not in self._passage_norms:
            self._passage_norms[turn] = self._read_passage_norms(turn)
        return self._passage_norms[turn]

    def _read_passage_norms(self, turn: int) -> dict[int, float]:
        query = "SELECT id, length(text) FROM passages WHERE id >= ? AND id < ?"
        found = self._connection.execute(query, fts_tables.passage_ids(turn)).fetchall()
        if len(found) != self.turns[turn].passages:
            raise IndexDamagedError
        return {id: bm25.length_norm(length / self._usual_length) for id, length in found}

    def passages_holding(self, text: str) -> Iterator[tuple[int, str]]:
        """Yield the id and the text of each passage in which this text stands as it is."""
        query = f"""SELECT passages.id, text FROM json_each(?) AS turn CROSS JOIN passages
            WHERE passages.id >= turn.value << {PASSAGE_BITS}
            AND passages.id < (turn.value + 1) << {PASSAGE_BITS}
            AND instr(text, ?)"""
        return self._connection.execute(query, (str(sorted(self.turns)), text))

    def _look_up(self, term: Term) -> Mentions:
        if term.is_literal:
            own, related = [id for id, _ in self.passages_holding(term.text)], []
        else:
            own, related = self._ids([fts_tables.only(term.text)]), self._ids(fts_tables.related_spans(term))
        (own, in_turns), (related, related_turns) = self._in_reach(own), self._in_reach(related)
        in_conversations: defaultdict[int, int] = defaultdict(int)
        for number, count in in_turns.items():
            in_conversations[self.file_of[number]] += count
        related_conversations = set(map(self.file_of.__getitem__, related_turns))
        turn_rarities = _rarities(in_turns, related_turns, len(self.turns))
        conversation_rarities = _rarities(
            in_conversations, related_conversations, len(self._conversation_norms)
        )
        return Mentions(
            own,
            related,
            _rarities(set(own), related, self._passage_count),
            _weights(in_turns, related_turns, self._turn_norms, turn_rarities),
            _weights(
                in_conversations, related_conversations, self._conversation_norms, conversation_rarities
            ),
        )

    def _ids(self, spans: list[tuple[str, str]]) -> list[int]:
        """Return the id of a passage for each mention of a term in these ranges."""
        ids = []
        for prefix in self._prefixes:
            for low, high in spans:
                listed = fts_tables.listed_rows(self._connection, PASSAGES, prefix + low, prefix + high)
                ids += json.loads(f"[{listed}]")
        return ids

    def _in_reach(self, ids: list[int]) -> tuple[list[int], Counter[int]]:
        """Return those of the ids whose turns are in the corpus, in order, and how many each turn has."""
        counts = Counter(map(rshift, ids, repeat(PASSAGE_BITS)))
        if counts.keys() <= self.turns.keys():
            return sorted(ids), counts
        return self._in_reach([id for id in ids if id >> PASSAGE_BITS in self.turns])


def turn_corpus_of(database: Database, projects: frozenset[str | None]) -> TurnCorpus:
    """Return the corpus of these projects' turns. The last one is cached until the data changes."""
    corpus: TurnCorpus | None
    seen, corpus = database.current.get(TurnCorpus, (None, None))
    if corpus is None or seen != projects:
        corpus = TurnCorpus(database, projects)
        database.current[TurnCorpus] = projects, corpus
    return corpus


def _length_norms(lengths: Mapping[int, int]) -> dict[int, float]:
    usual = sum(lengths.values()) / max(len(lengths), 1) or 1
    return {key: bm25.length_norm(length / usual) for key, length in lengths.items()}


def _rarities(holders: Collection[int], related: Collection[int], texts: int) -> Rarities:
    return Rarities(bm25.rarity(len(holders), texts), bm25.rarity(len({*holders, *related}), texts))


def _weights(
    counts: Mapping[int, int], related: Collection[int], norms: Mapping[int, float], rarities: Rarities
) -> dict[int, float]:
    """Return a term's weight in each text that mentions it so many times, or that holds a related word."""
    rarity, saturated = rarities.own, bm25.saturated
    weights = {key: rarity * saturated(count / norms[key]) for key, count in counts.items()}
    for key in related:
        if key not in weights:
            weights[key] = bm25.related_weight(rarities.related, norms[key])
    return weights
