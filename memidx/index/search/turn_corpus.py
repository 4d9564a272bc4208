"""The turns that one search may see, and what each term gives to their passages, to them and their files."""

from array import array
from collections.abc import Collection, Iterator
from itertools import accumulate
from operator import add, attrgetter
from typing import NamedTuple

from memidx.index.database import Database, IndexDamagedError
from memidx.index.search import bm25, fts_tables
from memidx.index.search.columns import Column, Columns
from memidx.index.search.fts_tables import PASSAGE_BITS, PASSAGE_LENGTH, PASSAGES
from memidx.index.search.term_cache import TermCache
from memidx.index.search.terms import Term

_KEPT_WEIGHTS = 2_000_000
_TERM_COST = 200  # what a remembered term takes up beside its weights, in the same unit
_MOST_WITHOUT_NUMPY = 25_000  # passages; with more, importing it is quicker even for one question
_TURNS = """SELECT number, file, at, host, lengths FROM files JOIN turns ON file = files.id
    WHERE loader = 'turns' AND folder = ? AND length(lengths)"""


class StoredTurn(NamedTuple):
    """What ranking and filtering need to know of a turn."""

    number: int
    file: int
    at: str
    host: str | None
    lengths: bytes  # of its passages


class Weights(NamedTuple):
    """What one term gives to some texts of one size, each known by its place."""

    places: Column
    values: Column


class Mentions(NamedTuple):
    """A term's BM25 weights. Each list has those where it stands, then those of its related words."""

    rarity: float  # among passages
    in_passages: list[Weights]
    in_turns: list[Weights]
    in_conversations: list[Weights]

    @property
    def size(self) -> int:
        """The number of passages that hold the term or a related word."""
        return sum(len(weights.places) for weights in self.in_passages)


class TurnCorpus:
    """Some projects' turns, with a cache of each term's mentions. It is valid until the data changes.

    Passages, turns and conversations are each known by their place, the newest first.
    """

    def __init__(self, database: Database, projects: Collection[str | None], spare_numpy: bool) -> None:
        """Lay the turns out; given `spare_numpy`, in lists if they are few. Raises IndexDamagedError."""
        self._connection = database.connection
        self._prefixes = {fts_tables.project_prefix(project) for project in projects}
        found = (row for project in projects for row in self._connection.execute(_TURNS, (project or "",)))
        self.turns = sorted(map(StoredTurn._make, found), key=attrgetter("at"), reverse=True)
        try:
            lengths = array(PASSAGE_LENGTH, b"".join([turn.lengths for turn in self.turns]))
        except (TypeError, ValueError) as error:
            raise IndexDamagedError from error
        self.is_plain = not self.turns or (spare_numpy and len(lengths) <= _MOST_WITHOUT_NUMPY)
        self.columns = Columns() if self.is_plain else _with_numpy()
        self._lay_out(lengths)
        self._known = TermCache[Mentions](_KEPT_WEIGHTS, lambda found: found.size + _TERM_COST)

    def _lay_out(self, lengths: "array[int]") -> None:
        columns = self.columns
        sizes = [len(turn.lengths) // lengths.itemsize for turn in self.turns]
        self.first_passages = list(accumulate(sizes, initial=0))
        bounds = list(zip(self.first_passages, self.first_passages[1:], strict=False))
        turn_lengths = [sum(lengths[start:end]) for start, end in bounds]
        file_lengths: dict[int, int] = {}
        for turn, length in zip(self.turns, turn_lengths, strict=True):
            file_lengths[turn.file] = file_lengths.get(turn.file, 0) + length
        file_places = {file: place for place, file in enumerate(file_lengths)}
        self.conversation_count = len(file_places)
        self.conversation_of_turn = columns.of([file_places[turn.file] for turn in self.turns])
        self.turn_of_passage = columns.repeated(range(len(sizes)), sizes)
        # A passage's id is its turn's first id, plus how far it stands from that turn's first passage.
        shifts = [
            (x.number << PASSAGE_BITS) - start for x, (start, _) in zip(self.turns, bounds, strict=True)
        ]
        self.ids = columns.apply(add, columns.repeated(shifts, sizes), columns.of(range(len(lengths))))
        self._locate = columns.locator(self.ids)
        self._norms = [self._length_norms(x) for x in (lengths, turn_lengths, list(file_lengths.values()))]

    def _length_norms(self, lengths: "list[int] | array[int]") -> Column:
        usual = sum(lengths) / max(len(lengths), 1) or 1
        return self.columns.apply(lambda length: bm25.length_norm(length / usual), self.columns.of(lengths))

    def mentions(self, term: Term) -> Mentions:
        """Return where the term and its related words stand, whatever weight the question gives it."""
        return self._known.get(term, self._look_up)

    def passages_holding(self, text: str) -> Iterator[tuple[int, str]]:
        """Yield the id and the text of each passage in which this text stands as it is."""
        query = f"""SELECT passages.id, text FROM json_each(?) AS turn CROSS JOIN passages
            WHERE passages.id >= turn.value << {PASSAGE_BITS}
            AND passages.id < (turn.value + 1) << {PASSAGE_BITS}
            AND instr(text, ?)"""
        return self._connection.execute(query, (str(sorted(turn.number for turn in self.turns)), text))

    def _look_up(self, term: Term) -> Mentions:
        if term.is_literal:
            listed = ",".join(str(id) for id, _ in self.passages_holding(term.text)), ""
        else:
            listed = self._listed([fts_tables.only(term.text)]), self._listed(fts_tables.related_spans(term))
        own, related = map(self._locate, listed)
        passage_norms, turn_norms, conversation_norms = self._norms
        in_passages = self._weights(own, related, passage_norms)
        own, related = (self.columns.take(self.turn_of_passage, x) for x in (own, in_passages[1].places))
        in_turns = self._weights(own, related, turn_norms)
        own, related = (self.columns.take(self.conversation_of_turn, x) for x in (own, in_turns[1].places))
        in_conversations = self._weights(own, related, conversation_norms)
        rarity = bm25.rarity(len(in_passages[0].places), len(passage_norms))
        return Mentions(rarity, in_passages, in_turns, in_conversations)

    def _listed(self, spans: list[tuple[str, str]]) -> str:
        """Return, with commas between, the id of a passage for each mention of a term in these ranges."""
        parts = (
            fts_tables.listed_rows(self._connection, PASSAGES, prefix + low, prefix + high)
            for prefix in self._prefixes
            for low, high in spans
        )
        return ",".join(filter(None, parts))

    def _weights(self, own: Column, related: Column, norms: Column) -> list[Weights]:
        """Return the weights of the texts that `own` lists once for each mention, and of the related."""
        columns = self.columns
        holders, counts = columns.tally(own)
        others = columns.others(related, holders)
        rarity = bm25.rarity(len(holders), len(norms))
        related_rarity = bm25.rarity(len(holders) + len(others), len(norms))
        saturated, related_weight = bm25.saturated, bm25.related_weight
        of_holders = columns.apply(
            lambda count, norm: rarity * saturated(count / norm), counts, columns.take(norms, holders)
        )
        of_others = columns.apply(
            lambda norm: related_weight(related_rarity, norm), columns.take(norms, others)
        )
        return [Weights(holders, of_holders), Weights(others, of_others)]


def turn_corpus_of(database: Database, projects: frozenset[str | None], spare_numpy: bool) -> TurnCorpus:
    """Return the corpus of these projects' turns. The last one is cached until the data changes."""
    corpus: TurnCorpus | None
    seen, corpus = database.current.get(TurnCorpus, (None, None))
    if corpus is None or seen != projects or (corpus.turns and corpus.is_plain and not spare_numpy):
        corpus = TurnCorpus(database, projects, spare_numpy)
        database.current[TurnCorpus] = projects, corpus
    return corpus


def _with_numpy() -> Columns:
    from memidx.index.search.numpy_columns import NumpyColumns  # imports numpy

    return NumpyColumns()
