import numpy as np
import pytest

from benchmarks.retrieval import as_memory, collections, memidx_answered, saved_on_one_day
from memidx.index.search.ranking import Collection, Occurrences, rank, without_overlap
from memidx.index.search.terms import question_terms
from tests.support import DATA, needs_data

SIZE = 100


def integers(values):
    return np.array(values, np.int32)


def one_day():
    return Collection(*(integers([value] * SIZE) for value in (0, 0, 700_000, 50)))


def held_by(collection, positions, in_topic=()):
    return collection.matches(Occurrences(integers(positions), integers(in_topic), integers([])))


def order(collection, *terms, **options):
    return [position for position, _ in rank(collection, terms, SIZE, **options)]


def test_one_of_a_days_many_facts_hardly_gains_from_its_neighbour():
    texts = one_day()
    terms = held_by(texts, [10]), held_by(texts, [50, 70]), held_by(texts, [11, 30, 90])
    assert order(texts, *terms)[:2] == [10, 50]


def test_a_fact_gains_from_its_neighbour_when_the_question_names_its_broad_topic():
    texts = one_day()
    speaker = held_by(texts, range(1, SIZE, 2), range(1, SIZE, 2))
    found = order(texts, held_by(texts, [10]), held_by(texts, [50, 70]), speaker)
    assert found.index(11) < found.index(50)


def test_a_topic_that_masking_hides_moves_no_score():
    texts = one_day()
    terms = [held_by(texts, [10]), held_by(texts, [11, 30])]
    secret = held_by(texts, range(1, SIZE, 2), range(1, SIZE, 2))
    assert rank(texts, [*terms, secret], 5, hidden_terms=lambda _: [2]) == rank(texts, terms, 5)


def test_a_pair_of_characters_counts_for_what_it_adds_to_them():
    texts = one_day()
    first, second, pair = question_terms("缓存")

    def weight_of_pair(holders_of_first):
        found = {
            first: held_by(texts, range(holders_of_first)),
            second: held_by(texts, range(50)),
            pair: held_by(texts, range(5)),
        }
        return without_overlap(found)[pair].weights[0]

    assert 0 < weight_of_pair(5) < 0.01 < weight_of_pair(10) < weight_of_pair(50)


@needs_data
@pytest.mark.parametrize(("name", "bm25s"), [("cosqa_docstrings", 0.452), ("commands_zh", 0.655)])
def test_technical_text_saved_on_one_day_is_searched_better_than_by_bm25s(tmp_path, name, bm25s):
    (collection,) = collections(DATA / "retrieval" / f"{name}.jsonl.xz")
    answered = memidx_answered(collection, as_memory(saved_on_one_day(collection["docs"]), tmp_path / name))
    assert sum(answered) / len(answered) > bm25s
