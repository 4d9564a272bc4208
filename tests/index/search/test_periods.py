from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx.index.search.periods import Period, named_period, period_asked_about

TODAY = date(2026, 3, 20)  # a Friday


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


@pytest.mark.parametrize(
    ("phrases", "first", "last"),
    [
        (
            "last Tuesday, this Tuesday, on Tuesday, 周二, 这周二, 3 days ago, 大前天",
            "2026-03-17",
            "2026-03-17",
        ),
        ("last Friday, 上周五, 上个星期五", "2026-03-13", "2026-03-13"),
        ("上周二, Tuesday last week, last week on Tuesday, ten days ago, 十天前", "2026-03-10", "2026-03-10"),
        ("上上周二, 十七天前", "2026-03-03", "2026-03-03"),
        ("上周日, 上礼拜天", "2026-03-15", "2026-03-15"),
        ("4 days ago, four days ago, 四天前, 4天之前", "2026-03-16", "2026-03-16"),
        ("the day before yesterday, a couple of days ago, 前天, 两天前", "2026-03-18", "2026-03-18"),
        ("last night, yesterday afternoon, a day ago, 昨晚", "2026-03-19", "2026-03-19"),
        ("two weeks ago, 两周前, 两个星期前, 上上周", "2026-03-03", "2026-03-09"),
        ("last month, a month ago, 上个月, 一个月前", "2026-02-01", "2026-02-28"),
        ("three months ago, 三个月前, in December last year, 去年十二月", "2025-12-01", "2025-12-31"),
        ("last year, 去年", "2025-01-01", "2025-12-31"),
        ("in the last 3 days, over the past few days, 最近三天, 前几天", "2026-03-17", "2026-03-20"),
    ],
)
def test_a_distance_from_today_names_its_days(phrases, first, last):
    days = [(date.fromisoformat(first).toordinal(), date.fromisoformat(last).toordinal())]
    for phrase in phrases.split(", "):
        question = f"What did we do {phrase}?" if phrase.isascii() else f"我们{phrase}都做了些什么？"
        period = named_period(question, TODAY)
        assert period.spans(TODAY.toordinal(), TODAY.toordinal()) == days, phrase
        assert period_asked_about(question, TODAY) == period, phrase


@pytest.mark.parametrize(
    "question", ["what broke the build last Tuesday?", "上周二的部署", "what did we do?"]
)
def test_a_question_with_a_subject_or_no_period_is_not_about_a_period_alone(question):
    assert period_asked_about(question, TODAY) is None


@pytest.mark.parametrize("question", ["do we deploy on Friday?", "目前天气", "以上周期", "1.5 days ago"])
def test_what_only_looks_like_a_distance_is_none(question):
    assert named_period(question, TODAY) is None


PIECES = "999 0 十 两 几 个 年 月 天 日 周 前 上 最近 last past a years weeks ago may monday \ud800"


@given(st.lists(st.sampled_from(PIECES.split()), max_size=6), st.sampled_from(["", " "]))
def test_any_period_that_is_named_has_its_days_in_order(pieces, space):
    question = space.join(pieces)
    period = named_period(question, TODAY)
    assert period_asked_about(question, TODAY) in (None, period)
    if period:
        assert all(first <= last for first, last in period.spans(TODAY.toordinal(), TODAY.toordinal()))
