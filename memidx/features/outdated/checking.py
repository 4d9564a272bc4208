"""Working out which facts name something that was in the repository and is gone."""

import posixpath
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from memidx.context import Context
from memidx.core.fact import Fact
from memidx.errors import ReadError
from memidx.features.outdated.checkout import CodeFolder
from memidx.features.outdated.history import History
from memidx.features.outdated.names import MAY_BE_MORE, Name, names_in
from memidx.features.outdated.tree import Tree, with_tree
from memidx.texts import t

_WAIT_SECONDS = 300.0  # another process may be reading a large repository for the first time
_SWEEP_SECONDS = 60.0  # for so long, a large tree is taken to have changed only by commits
_EARLIEST_DAY = date(1971, 1, 1)  # not every system has earlier times


class Checked(NamedTuple):
    """The outcome of checking a project's facts."""

    gone: Mapping[Fact, Mapping[Name, str | None]]  # each outdated fact's lost names, with their new paths
    holders: Mapping[Name, str]  # for each name that is present, a file that has it
    fault: str | None = None  # why some or all of the facts could not be checked


def check(context: Context, checkout: CodeFolder, facts: Sequence[Fact], thorough: bool) -> Checked:
    """Check the facts against the checkout. A failure is the outcome's `fault`, and is not raised.

    Given `thorough`, a large tree's uncommitted changes are taken in even if no name is missing.
    """
    names_of = {fact: names for fact in facts if (names := names_in(fact.content, fact.files))}
    if not (names_of or thorough):
        return Checked({}, {})
    try:
        return with_tree(context, checkout, _WAIT_SECONDS, lambda tree: _check(tree, names_of, thorough))
    except ReadError as error:
        return Checked({}, {}, str(error))


def _check(tree: Tree, names_of: Mapping[Fact, Sequence[Name]], thorough: bool) -> Checked:
    tree.catch_up()
    if tree.is_sparse:
        return Checked({}, {}, t("outdated.sparse"))
    checked = _judge(tree, names_of)
    is_old = not tree.is_small and tree.seconds_since_sweep > _SWEEP_SECONDS
    # What seems gone may have moved to a file that the index has not read yet.
    if (checked.gone and tree.is_behind) or (is_old and (checked.gone or thorough)):
        tree.sweep()
        checked = _judge(tree, names_of)
    return checked


def _judge(tree: Tree, names_of: Mapping[Fact, Sequence[Name]]) -> Checked:
    every_name = {name for names in names_of.values() for name in names}
    holders = {name: path for name in every_name if (path := tree.holder_of(name))}
    missing_of = {fact: [x for x in names if x not in holders] for fact, names in names_of.items()}
    history = History(tree, every_name - holders.keys())
    lost_by_date, unchecked = _lost_by_date(history, missing_of)
    lost_of = {
        fact: [x for x in missing if x.code in fact.found or x in lost_by_date.get(fact, ())]
        for fact, missing in missing_of.items()
    }
    lost = {name for names in lost_of.values() for name in names}
    places = {name: history.new_place_of(name) for name in lost - history.living_elsewhere(lost)}
    project = f"/{tree.checkout.project}"
    places = {name: place and posixpath.relpath(f"/{place}", project) for name, place in places.items()}
    gone = {fact: {x: places[x] for x in names if x in places} for fact, names in lost_of.items()}
    fault = t("outdated.too_shallow", ids=", ".join(fact.handle for fact in unchecked)) if unchecked else None
    return Checked({fact: names for fact, names in gone.items() if names}, holders, fault)


def _lost_by_date(
    history: History, missing_of: Mapping[Fact, list[Name]]
) -> tuple[dict[Fact, set[Name]], list[Fact]]:
    """Judge by their dates the facts whose comments do not say what was found.

    Return the missing names that the repository had at the end of each fact's day, and the facts whose
    days a shallow clone does not reach.
    """
    facts_of: dict[date, list[Fact]] = {}
    for fact, missing in missing_of.items():
        if missing and (not fact.found or MAY_BE_MORE in fact.found) and (day := _day_of(fact)):
            facts_of.setdefault(day, []).append(fact)
    commits = history.commits_at_end_of(facts_of) if facts_of else {}
    lost: dict[Fact, set[Name]] = {}
    unchecked: list[Fact] = []
    for day, facts in facts_of.items():
        if day in commits:
            held = history.held_at(commits[day], {name for fact in facts for name in missing_of[fact]})
            lost |= dict.fromkeys(facts, held)
        elif history.shallow_ends:
            unchecked += [fact for fact in facts if not fact.found]
    return lost, unchecked


def _day_of(fact: Fact) -> date | None:
    """Return the day on which the fact was saved, or None if it has none that is over.

    The commits of a day that is not over may yet remove what the fact says was removed.
    """
    try:
        day = date.fromisoformat(fact.at or "")
    except ValueError:
        return None
    return day if _EARLIEST_DAY <= day < date.today() else None
