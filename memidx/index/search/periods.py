"""The day, month or year that a question names."""

import re
from calendar import monthrange
from datetime import date
from typing import NamedTuple

from memidx.core.text import normalize_text

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = rf"\b(?P<month>{'|'.join([*_MONTHS.split(), *_MONTH_NUMBERS, 'sept'])})\b\.?"
_DAY = r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?<![\d.])(?P<year>(?:19|20)\d\d)(?!\d)"
# The most exact first. "May" and "march" are also verbs, and 2048 is also a size, so alone they name nothing.
_SPELLINGS = (
    rf"{_YEAR}[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?!\d)",
    rf"(?:{_YEAR} ?年 ?)?(?<!\d)(?P<month>\d\d?) ?月(?: ?(?P<day>\d\d?) ?[日号])?",
    rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    rf"\b(?:in|of|during|last|early|late|mid)[ -]{_MONTH}",
    rf"\b(?:in|of|during) {_YEAR}",
    rf"{_YEAR} ?年",
)
_DAYS_AGO = {
    r"\btoday\b|今天": (0, 0),
    r"\byesterday\b|昨天": (1, 1),
    r"前天": (2, 2),
    r"\bthis week\b|本周|这周": (6, 0),
    r"\blast week\b|上周": (13, 1),
}
_may_name_period = re.compile(rf"\d|day|week|[天周]|{'|'.join(_MONTH_NUMBERS)}").search


class Period(NamedTuple):
    """From `first` to `last`, each as year, month and day. A year of 0 stands for every year."""

    first: tuple[int, int, int]
    last: tuple[int, int, int]

    def spans(self, earliest: int, latest: int) -> list[tuple[int, int]]:
        """Return the period's first and last day as ordinals, once for each year that it applies to.

        `earliest` and `latest` are the ordinals of the first and the last day that matter.
        """
        if self.first[0]:
            return [(_ordinal(*self.first), _ordinal(*self.last))]
        last_year = date.fromordinal(latest).year
        years = range(max(date.fromordinal(earliest).year, last_year - 100), last_year + 1)
        return [(_ordinal(year, *self.first[1:]), _ordinal(year, *self.last[1:])) for year in years]


def _ordinal(year: int, month: int, day: int) -> int:
    return date(year, month, min(day, monthrange(year, month)[1])).toordinal()


def named_period(question: str, today: date) -> Period | None:
    """Return the period that the question names, or None if it names none."""
    text = normalize_text(question)
    if not _may_name_period(text):
        return None
    for spelling in _SPELLINGS:
        if found := re.search(spelling, text):
            named = found.groupdict("")
            year, month, day = (_number(named.get(part, "")) for part in ("year", "month", "day"))
            if month <= 12 and day <= 31 and (month or not named.get("month")):
                return Period((year, month or 1, day or 1), (year, month or 12, day or 31))
    for words, ago in _DAYS_AGO.items():
        if re.search(words, text):
            return Period(*(date.fromordinal(today.toordinal() - days).timetuple()[:3] for days in ago))
    return None


def _number(text: str) -> int:
    return _MONTH_NUMBERS.get(text[:3]) or int(text or 0)
