import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx.index.search.snippets import WIDTH, held_terms, snippet
from memidx.index.search.terms import question_terms, terms_of
from memidx.index.search.vocabulary import SYNONYMS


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


def test_a_contracted_auxiliary_is_no_subject():
    for question in ("why didn't we cache", "Why don’t we cache", "won't it cache"):
        assert [term.text for term in question_terms(question)] == ["cach"]
    assert question_terms("didn't")


def test_no_word_is_in_two_groups_of_synonyms():
    stems = [terms_of(word) for group in SYNONYMS for word in group]
    assert len(stems) == len(set(stems))


@given(st.text() | st.text("aB1._-/+#é\u0301ß飞书 ｆ결ก"))
def test_any_text_answers_to_itself(text):
    terms = question_terms(text)
    assert bool(held_terms(terms, text)) == bool(text.strip())


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Das Haus", "Häuser"),
        ("Die Bücher", "Buch"),
        ("Ein Kind", "Kindern"),
        ("Drei Tage", "Was ist mit dem Tag?"),
        ("Nous parlons", "parler"),
        ("Un cheval", "chevaux"),
        ("Yo hablo", "hablar"),
        ("Una gata", "¿Dónde están los gatos?"),
        ("I libri", "libro"),
        ("Het huis", "Waar zijn de huizen?"),
        ("Talossa", "talot"),
        ("книга", "книгами"),
        ("новая", "новый"),
        ("в доме", "дома"),
        ("ёлка", "елки"),
        ("ο δρόμος", "ΔΡΟΜΟΙ"),
        ("الكتاب", "كتاب"),
        ("लड़का", "लड़कों"),
        ("Straße", "STRASSE"),
        ("gross", "groß"),
        ("ılık", "ILIK"),
        ("İzmir", "izmir"),
        ("Đà Nẵng", "da"),
        ("đường", "duong"),
        ("Łódź", "lodz"),
    ],
)
def test_other_forms_and_spellings_of_a_word_are_found(text, question):
    assert held_terms(question_terms(question), text)


def test_an_english_question_gets_no_other_languages_forms():
    assert not held_terms(question_terms("where is docker?"), "the dock")


def test_function_words_of_another_language_are_dropped_only_from_its_questions():
    assert asked("Wo ist der Cache?") == ["cach"]
    assert asked("du cache") == ["du", "cach"]


def test_an_ascii_question_loads_no_numpy_and_compiles_no_unicode_class():
    script = """
import re, sys
from memidx.index.search.terms import question_terms, terms_of
question_terms("why is maxRetryCount 3?"), terms_of("Set maxRetryCount")
print("numpy" in sys.modules, any("u3400" in pattern.pattern for pattern in re._cache.values()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "False"]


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
