from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx.index.search.periods import Period, named_period
from memidx.index.search.snippets import WIDTH, held_terms, snippet
from memidx.index.search.terms import question_terms, terms_of
from memidx.index.search.vocabulary import SYNONYMS

TODAY = date(2026, 3, 20)


def asked(question):
    return [term.text for term in question_terms(question)]


def test_an_identifier_gives_its_parts_and_itself():
    spellings = ["maxRetryCount", "max_retry_count", "MAX-RETRY-COUNT", "ｍａｘＲｅｔｒｙＣｏｕｎｔ"]
    assert {tuple(terms_of(text).split()) for text in spellings} == {
        ("max", "retri", "count", "maxretrycount")
    }


@pytest.mark.parametrize(("one", "other"), [("1.5", "15"), ("C++", "C#"), ("C#", "C")])
def test_punctuation_that_carries_meaning_makes_a_term_of_its_own(one, other):
    assert set(asked(one)) - set(asked(other))


def test_words_that_only_frame_a_question_count_when_there_are_no_others():
    assert asked("What is the cache?") == ["cach"]
    assert asked("缓存是什么") == ["缓", "存", "缓存", "存是"]
    assert asked("the who") == ["the", "who"]
    assert asked("who runs IT") == ["run", "it"]


def test_no_word_is_in_two_groups_of_synonyms():
    stems = [terms_of(word) for group in SYNONYMS for word in group]
    assert len(stems) == len(set(stems))


@given(st.text() | st.text("aB1._-/+#é\u0301ß飞书 ｆ결ก"))
def test_any_text_answers_to_itself(text):
    terms = question_terms(text)
    assert bool(held_terms(terms, text)) == bool(text.strip())


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("what broke on 2026-03-14?", (2026, 3, 14), (2026, 3, 14)),
        ("２０２６/３", (2026, 3, 1), (2026, 3, 31)),
        ("2026年3月14日的发布", (2026, 3, 14), (2026, 3, 14)),
        ("3月的故障", (0, 3, 1), (0, 3, 31)),
        ("on 14th of March, 2026", (2026, 3, 14), (2026, 3, 14)),
        ("on Sept. 4", (0, 9, 4), (0, 9, 4)),
        ("May 2025", (2025, 5, 1), (2025, 5, 31)),
        ("in June", (0, 6, 1), (0, 6, 31)),
        ("during 2024", (2024, 1, 1), (2024, 12, 31)),
        ("what did we do yesterday", (2026, 3, 19), (2026, 3, 19)),
        ("上周改了什么", (2026, 3, 7), (2026, 3, 19)),
    ],
)
def test_a_date_in_a_question_is_understood(question, first, last):
    assert named_period(question, TODAY) == Period(first, last)


@pytest.mark.parametrize(
    "question", ["may I deploy", "a buffer of size 2048", "2026-13-45", "2026-00", "v1.2.3"]
)
def test_what_only_looks_like_a_date_is_none(question):
    assert named_period(question, TODAY) is None


def test_a_day_that_its_month_lacks_is_the_months_last():
    day = date(2026, 2, 28).toordinal()
    assert named_period("February 30", TODAY).spans(day, day) == [(day, day)]


def test_a_snippet_shows_the_most_telling_part_of_a_long_text():
    text = "Deploys are routine. " * 40 + "A deploy is rolled back with helm.\n" + "Nothing here. " * 40
    shown = snippet(text, question_terms("deploy helm"), [1, 5])
    assert "rolled back with helm" in shown
    assert shown[0] == shown[-1] == "…"


@given(st.lists(st.sampled_from(["word ", "飞书" * 70, "x" * 130, ". ", "\n", "。"]), max_size=60), st.data())
def test_a_snippet_is_one_short_line_that_holds_the_match(pieces, data):
    pieces.insert(data.draw(st.integers(0, len(pieces))), "\nneedle ")
    shown = snippet("".join(pieces), question_terms("needle"), [1])
    assert "needle" in shown
    assert len(shown) <= WIDTH + 2
    assert "\n" not in shown
