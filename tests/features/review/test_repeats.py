from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from memidx.core.fact import Fact
from memidx.features.facts.likeness import Likeness
from memidx.features.facts.neighbours import SimilarPair
from memidx.features.review.repeats import group_repeats
from memidx.store.home import Home


@given(st.lists(st.dictionaries(st.sampled_from("abcdefgh"), st.sampled_from([1, 1.7]), min_size=1)))
def test_passing_over_common_terms_loses_no_pair(texts):
    likeness = Likeness(texts)
    every = combinations(range(len(texts)), 2)
    expected = {(a, b) for a, b in every if likeness.between(texts[b], texts[a]) >= 0.5}
    assert {(a, b) for a, b, _ in likeness.pairs(0.5)} == expected


@given(st.lists(st.sampled_from(list(combinations(range(24), 2))), unique=True, max_size=40))
def test_each_fact_is_listed_with_its_closest_and_the_surest_group_is_first(links):
    folder = Home("/nowhere").folder(None)
    facts = [folder.entry(Fact(f"Fact {n}", start=n)) for n in range(24)]
    pairs = [SimilarPair(facts[a], facts[b], 1 - n / 100) for n, (a, b) in enumerate(links)]
    groups = group_repeats(pairs)
    assert all(2 <= len(set(group)) == len(group) <= 10 for group in groups)
    scores = {(pair.older, pair.newer): pair.score for pair in pairs}
    surest = [scores[group[0], group[-1]] for group in groups]
    assert surest == sorted(surest, reverse=True)
    for fact in facts:
        if closest := next((two for two in scores if fact in two), None):
            assert any(set(closest) <= set(group) for group in groups)
