import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx.index.find import inversion, lists
from memidx.index.find.grams import keys_of

GRAMS = ["a", "b", "ab", "ba", "aba", "abb", "部", "署", "部署", "a部", "部a"]


@given(texts=st.lists(st.text("ab部署 ", max_size=6), max_size=80), batch=st.integers(1, 40))
def test_each_gram_lists_exactly_its_holders_however_they_are_stored(texts, batch):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (("_LONG_IN_A_BATCH", 3), ("_LONG", 6), ("_MOST_UNSORTED", 4)):
            patch.setattr(lists, name, value)
        inverted = inversion.Inversion()
        for start in range(0, len(texts), batch):
            rows = [(None, text, None) for text in texts[start : start + batch]]
            inverted.add(range(start, start + len(rows)), rows)
        inverted.finish()
    for gram in GRAMS:
        (key,) = keys_of(gram)
        assert list(inverted.anywhere.get(key)) == [n for n, text in enumerate(texts) if gram in text]
