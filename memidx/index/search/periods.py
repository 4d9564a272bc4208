"""The days that a question names, by their date or by how long ago they were."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from memidx.core.text import normalize_text
from memidx.index.search.terms import has_subject

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = rf"\b(?P<month>{'|'.join([*_MONTHS.split(), *_MONTH_NUMBERS, 'sept'])})\b\.?"
_DAY = r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?<![\d.])(?P<year>(?:19|20)\d\d)(?!\d)"
_CHINESE_DIGITS = "一二三四五六七八九"
_CHINESE_NUMBER = f"[{_CHINESE_DIGITS}]?十[{_CHINESE_DIGITS}]?|[{_CHINESE_DIGITS}两]"
# The most exact first. "May" and "march" are also verbs, and 2048 is also a size, so alone they name nothing.
_DATES = (
    rf"{_YEAR}[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?!\d)",
    rf"(?:{_YEAR} ?年 ?)?(?<!\d)(?P<month>\d\d?|{_CHINESE_NUMBER}) ?月份?"
    rf"(?: ?(?P<day>\d\d?|{_CHINESE_NUMBER}) ?[日号])?",
    rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    rf"\b(?:in|of|during|last|early|late|mid)[ -]{_MONTH}",
    rf"\b(?:in|of|during) {_YEAR}",
    rf"{_YEAR} ?年",
)

_ENGLISH_NUMBERS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_NUMBERS = {
    **{word: number for number, word in enumerate(_ENGLISH_NUMBERS.split(), 1)},
    **{digit: number for number, digit in enumerate(_CHINESE_DIGITS, 1)},
    "a": 1,
    "couple": 2,
    "两": 2,
    "few": 3,
    "几": 3,
}
_COUNT = rf"(?<![\d.])\b(?:a )?(?P<count>\d{{1,3}}|{'|'.join(_ENGLISH_NUMBERS.split())}|couple|few|a)(?: of)?"
_CHINESE_COUNT = rf"(?<![\d.百千零])(?P<count>\d{{1,3}}|{_CHINESE_NUMBER}|几) ?个?"
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_UNIT = r"(?P<unit>day|week|month|year)s?\b"
_CHINESE_UNIT = f"(?P<unit>{'|'.join(_UNITS)})"
_UNIT_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_AGO = (rf"{_COUNT} {_UNIT} (?:ago|back)\b", rf"{_CHINESE_COUNT}{_CHINESE_UNIT}[以之]?前")
_UP_TO_TODAY = (
    rf"\b(?:last|past) {_COUNT} {_UNIT}",
    rf"\bpast {_UNIT}",
    rf"(?:最近|过去|近|这|前)的? ?{_CHINESE_COUNT}{_CHINESE_UNIT}",
)

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY_NUMBERS = {
    **{name: number for number, name in enumerate(_WEEKDAYS)},
    **{name: number for number, name in enumerate("一二三四五六日")},
    "天": 6,
}
_WEEKDAY = rf"\b(?P<weekday>{'|'.join(_WEEKDAYS)})\b"
_CHINESE_WEEK = "个?(?:周(?!期)|星期|礼拜)"
_CHINESE_WEEKDAY = f"{_CHINESE_WEEK}(?P<weekday>一(?![直起些共])|日(?!志)|[二三四五六天])"
# For a weekday of a given week: how many weeks before this one that is.
_WEEKS_BACK = {
    f"上上{_CHINESE_WEEKDAY}": 2,
    f"上{_CHINESE_WEEKDAY}": 1,
    rf"{_WEEKDAY},? (?:of )?last week\b": 1,
    rf"\blast week(?:'s|,| on)? {_WEEKDAY}": 1,
    f"[本这]{_CHINESE_WEEKDAY}": 0,
    rf"\bthis {_WEEKDAY}": 0,
}

# Each as a count and a unit. A phrase comes before the shorter ones that it holds.
_PHRASES = {
    r"大前天": (3, "day"),
    r"\bday before yesterday\b|(?<![目当之以提])前天": (2, "day"),
    r"\byesterday\b|\blast night\b|昨[天晚日]": (1, "day"),
    r"\btoday\b|\btonight\b|\bthis (?:morning|afternoon|evening)\b|今[天晚早日]": (0, "day"),
    rf"\bweek before last\b|上上{_CHINESE_WEEK}": (2, "week"),
    r"上上个?月": (2, "month"),
    r"\blast month\b|上个?月": (1, "month"),
    r"\bthis month\b|本月|这个?月": (0, "month"),
    r"(?<![目当之以提])前年": (2, "year"),
    r"\blast year\b|去年": (1, "year"),
    r"\bthis year\b|今年": (0, "year"),
}
# How many days ago each starts and ends. They are wide because people disagree about when a week starts.
_LOOSE_WEEKS = {
    rf"\bthis week\b|[本这]{_CHINESE_WEEK}": (6, 0),
    rf"\blast week(?:end)?\b|上一?{_CHINESE_WEEK}末?": (13, 1),
}
# Most questions hold none of these, and are spared compiling and trying the patterns above.
_DATE_HINT = rf"\d|月|{'|'.join(_MONTH_NUMBERS)}"
_RELATIVE_HINT = "day|week|month|year|night|morning|noon|evening|[天周月年昨今期拜]"


class Day(NamedTuple):
    """A date whose year may be 0, for every year, and whose day may lie past the end of its month."""

    year: int
    month: int
    day: int

    def ordinal(self, default_year: int) -> int:
        """Return the ordinal of this day, or of its month's last day if the month is shorter."""
        year = self.year or default_year
        _, days_in_month = monthrange(year, self.month)
        return date(year, self.month, min(self.day, days_in_month)).toordinal()


class Period(NamedTuple):
    """The days from `first` to `last`, both included."""

    first: Day
    last: Day

    def spans(self, earliest: int, latest: int) -> list[tuple[int, int]]:
        """Return the period's first and last day as ordinals, once for each year that it applies to.

        `earliest` and `latest` are the ordinals of the first and the last day that matter.
        """
        last_year = date.fromordinal(latest).year
        first_year = max(date.fromordinal(earliest).year, last_year - 100)
        years = [self.first.year] if self.first.year else range(first_year, last_year + 1)
        return [(self.first.ordinal(year), self.last.ordinal(year)) for year in years]


class _Mention(NamedTuple):
    words: re.Match[str]
    period: Period


def named_period(question: str, today: date) -> Period | None:
    """Return the period that the question names, or None if it names none."""
    mention = _first_mention(normalize_text(question), today)
    return mention.period if mention else None


def period_asked_about(question: str, today: date) -> Period | None:
    """Return the period if the question asks about nothing else, as "what did we do last Tuesday?" does.

    Return None if the question names no period, or has a subject as well.
    """
    mention = _first_mention(normalize_text(question), today)
    return mention.period if mention and _stands_alone(mention.words) else None


def _stands_alone(words: re.Match[str]) -> bool:
    return not has_subject(f"{words.string[: words.start()]} {words.string[words.end() :]}")


def _first_mention(text: str, today: date) -> _Mention | None:
    return next(_dates(text, today), None) or next(_relative_periods(text, today), None)


def _dates(text: str, today: date) -> Iterator[_Mention]:
    """Yield the days, months and years that the text names by the calendar, the most exact first."""
    if not re.search(_DATE_HINT, text):
        return
    for pattern in _DATES:
        if found := re.search(pattern, text):
            named = found.groupdict("")
            year, month, day = (_number(named.get(part, "")) for part in ("year", "month", "day"))
            if month <= 12 and day <= 31 and (month or not named.get("month")):
                if not year and re.search("last year|去年", text):
                    year = today.year - 1
                yield _Mention(
                    found, Period(Day(year, month or 1, day or 1), Day(year, month or 12, day or 31))
                )


def _relative_periods(text: str, today: date) -> Iterator[_Mention]:
    """Yield the periods that the text names by their distance from today, the most exact first."""
    if not re.search(_RELATIVE_HINT, text):
        return
    for pattern, weeks in _WEEKS_BACK.items():
        if found := re.search(pattern, text):
            days = 7 * weeks + today.weekday() - _WEEKDAY_NUMBERS[found["weekday"]]
            yield _Mention(found, _ago(today, days, "day"))
    if found := re.search(rf"\b(?:last|past) {_WEEKDAY}", text):
        yield _Mention(found, _ago(today, _days_since(found["weekday"], today) or 7, "day"))
    for pattern in _AGO:
        if found := re.search(pattern, text):
            yield _Mention(found, _ago(today, _number(found["count"]), _unit(found)))
    for pattern in _UP_TO_TODAY:
        if found := re.search(pattern, text):
            count = _number(found.groupdict().get("count", "1"))
            yield _Mention(found, _days_back(today, count * _UNIT_DAYS[_unit(found)], 0))
    for pattern, (count, unit) in _PHRASES.items():
        if found := re.search(pattern, text):
            yield _Mention(found, _ago(today, count, unit))
    for pattern, (start, end) in _LOOSE_WEEKS.items():
        if found := re.search(pattern, text):
            yield _Mention(found, _days_back(today, start, end))
    # Beside a subject, a bare weekday is usually a habit: "do we deploy on Friday?"
    for pattern in (_WEEKDAY, _CHINESE_WEEKDAY):
        if (found := re.search(pattern, text)) and _stands_alone(found):
            yield _Mention(found, _ago(today, _days_since(found["weekday"], today), "day"))


def _ago(today: date, count: int, unit: str) -> Period:
    """Return the day, the calendar month or year, or the week around the day, that is so long ago."""
    if unit == "day":
        return _days_back(today, count, count)
    if unit == "week":
        return _days_back(today, 7 * count + 3, 7 * count - 3)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return Period(Day(year, month + 1, 1), Day(year, month + 1, 31))
    return Period(Day(today.year - count, 1, 1), Day(today.year - count, 12, 31))


def _days_back(today: date, start: int, end: int) -> Period:
    """Return the period that starts and ends so many days before today."""
    first, last = today - timedelta(start), today - timedelta(end)
    return Period(Day(first.year, first.month, first.day), Day(last.year, last.month, last.day))


def _days_since(weekday: str, today: date) -> int:
    return (today.weekday() - _WEEKDAY_NUMBERS[weekday]) % 7


def _unit(found: re.Match[str]) -> str:
    return _UNITS.get(found["unit"], found["unit"])


def _number(text: str) -> int:
    """Return the value of digits, a number in words or a month's name, or 0 for no text."""
    if "十" in text:
        tens, _, ones = text.partition("十")
        return 10 * _NUMBERS.get(tens, 1) + _NUMBERS.get(ones, 0)
    return _NUMBERS.get(text) or _MONTH_NUMBERS.get(text[:3]) or int(text or 0)
