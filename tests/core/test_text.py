import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import workload
from memidx.core.highlighting import split_differences, split_matches
from memidx.core.keywords import parse_keywords
from memidx.core.text import fact_key, fold, topic_key


@given(st.text() | st.text(st.characters(max_codepoint=127)))
def test_fold_is_the_reference_fold(text):
    assert fold(text) == workload.fold(text)


def test_spellings_of_a_topic_are_one_topic():
    assert {topic_key(x) for x in ("indent-style", "indent_style", "Indent Style", "ＩＮＤＥＮＴ style")} == {
        "indentstyle"
    }


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("PostgreSQL 17。", "postgresql 17"),
        ("Use pnpm.", "use   pnpm"),
        ("Use pnpm, not npm!", "Use pnpm not npm"),
        ("缩进用 4 个空格，不用 Tab。", "缩进用4个空格 不用Tab"),
        ("ＣＩ 必须全绿！", "CI必须全绿"),
        ("a = b", "a=b"),
        ("PostgreSQL 17", "PostgreSQL17"),
        ("Don’t push", "Don't push"),
        ("用 git branch -D。", "用git branch -D"),
        ("Use Kebab-Case", "use kebab-case"),
        ("Written in C#.", "written in C#"),
    ],
)
def test_case_width_spacing_and_sentence_marks_do_not_make_a_new_fact(a, b):
    assert fact_key(a) == fact_key(b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("1.5", "15"),
        ("1.5", "1 5"),
        ("1 5", "15"),
        ("1,5", "1.5"),
        ("C#", "C"),
        ("git branch -d", "git branch -D"),
        ("limit 2³²", "limit 232"),
        ("-1", "1"),
        ("./build", "/build"),
        ("a != b", "a = b"),
        ("a!=b", "a=b"),
        ("*.log", ".log"),
        ("git add .", "git add"),
        ("cd ..", "cd ."),
        ("a?.b", "a.b"),
        ("rm -rf / tmp", "rm -rf /tmp"),
        ("忽略 .env", "忽略 env"),
        ("超时 .5 秒", "超时 5 秒"),
        ("端口 :80", "端口 80"),
        ("用 !important", "用 important"),
    ],
)
def test_punctuation_that_carries_meaning_makes_another_fact(a, b):
    assert fact_key(a) != fact_key(b)


@pytest.mark.parametrize(
    ("query", "folded", "literal"),
    [
        ("Node.js，部署、node.js;x", ("nodejs", "部署", "x"), ()),
        ('"rm -rf" "1.5" gres', ("gres",), ("rm -rf", "1.5")),
        ('C# -v ?. * "', (), ("c#", "-v", "?.", "*", '"')),
        ("C++ --force NOT 署。", ("c++", "force", "not", "署"), ()),
        ("", (), ()),
    ],
)
def test_keywords_are_split_folded_and_never_syntax(query, folded, literal):
    assert parse_keywords(query) == (folded, literal)


def test_a_match_is_marked_in_the_text_as_it_was_typed():
    parts = split_matches("Run Ｎode.js in C#", parse_keywords("nodejs c#"))
    assert [part for part, marked in parts if marked] == ["Ｎode.js", "C#"]


def test_differing_words_are_marked_on_each_side():
    a, b = split_differences("缩进用空格 on Monday", "缩进用制表符 on Friday")
    assert [[part for part, marked in side if marked] for side in (a, b)] == [
        ["空格", "Monday"],
        ["制表符", "Friday"],
    ]
