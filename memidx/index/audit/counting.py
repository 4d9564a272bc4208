"""Answering a query that only counts records from the running counts, which have far fewer rows.

A query is rewritten only if each of its words is on a short list, so any other runs as it was written.
"""

import re
from collections.abc import Set
from typing import NamedTuple

_TOKEN = r"""(?aix)
    (?P<count> count \s* \( \s* \* \s* \) )
  | (?P<source> from \s+ runs \b (?= \s* (?: (?:where|group|order|limit) \b | ; | $ ) ) )
  | (?P<plain> '[^']*' | [0-9]+ \b | count \s* \( \s* distinct \b | [(),=<>!|+;] )
  | as \s+ (?P<alias> \w+ )
  | (?P<call> \w+ ) \s* \(
  | (?P<word> \w+ | \S )
"""
_KEYWORDS = frozenset(
    {
        *("select", "where", "group", "by", "having", "order", "asc", "desc", "limit", "offset"),
        *("and", "or", "not", "in", "is", "null", "like", "glob", "between"),
    }
)
# None of these gives another answer if a row is repeated.
_FUNCTIONS = frozenset({"min", "max", "substr", "strftime", "date", "ifnull", "coalesce", "iif"})
_WEIGHT = '"records in the row"'
_SUM = f"ifnull(sum({_WEIGHT}), 0)"


class _Tally(NamedTuple):
    """Counts of the records by some of the columns of `runs`."""

    columns: frozenset[str]
    rows: str  # a query for those columns and `_WEIGHT`
    can_hide_projects: bool


_TALLIES = (
    _Tally(
        frozenset({"project", "scope", "op", "actor"}),
        f"""SELECT project, iif(project IS NULL, 'user', 'project') AS scope, op, actor, records AS {_WEIGHT}
        FROM activity""",
        can_hide_projects=True,
    ),
    _Tally(
        frozenset({"day", "op", "actor"}),
        f"SELECT nullif(day, '') AS day, op, actor, count AS {_WEIGHT} FROM day_tallies WHERE count > 0",
        can_hide_projects=False,
    ),
)


class Rewritten(NamedTuple):
    """A query of the running counts that has the answer of a query of `runs`."""

    query: str
    spelling: str  # of `count(*)` in the original

    def original_name(self, column: str) -> str:
        """Return the name that one of this query's columns has in the original."""
        return column.replace(_SUM, self.spelling)


def from_tallies(query: str, columns_of_runs: Set[str], hides_projects: bool) -> Rewritten | None:
    """Return the query rewritten to read running counts, or None if none is sure to give its answer."""
    found: dict[str | None, list[str]] = {kind: [] for kind in re.compile(_TOKEN).groupindex}
    for token in re.finditer(_TOKEN, query):
        found[token.lastgroup].append(token[token.lastgroup or 0])
    words, calls, aliases = ([text.lower() for text in found[kind]] for kind in ("word", "call", "alias"))
    reads_only_runs = len(found["source"]) == (words + calls).count("select") == 1
    counts_in_one_spelling = len(set(found["count"])) == 1  # which names its column
    if not (reads_only_runs and counts_in_one_spelling) or set(calls) - _FUNCTIONS - _KEYWORDS:
        return None
    needed = set(words) - _KEYWORDS - (set(aliases) - columns_of_runs)
    for tally in _TALLIES:
        if needed <= tally.columns and (tally.can_hide_projects or not hides_projects):
            return Rewritten(_reading(tally, query), found["count"][0])
    return None


def _reading(tally: _Tally, query: str) -> str:
    """Return the query with the tally in place of `runs`, and its sum in place of each `count(*)`."""
    replacements: dict[str | None, str] = {"count": _SUM, "source": f"FROM ({tally.rows})"}
    return re.sub(_TOKEN, lambda token: replacements.get(token.lastgroup, token[0]), query)
