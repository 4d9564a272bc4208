"""The marks that the last check left, for whoever shows a fact. Reading them starts no program."""

import json
import time
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

from memidx.context import Context
from memidx.core.fact import Fact
from memidx.errors import ReadError
from memidx.features.outdated.checkout import CodeFolder, branch_code, checkouts_of, marks_path
from memidx.features.outdated.names import Name, names_in
from memidx.store import files
from memidx.store.home import Home
from memidx.texts import t
from memidx.types import Entry, Hit

Shown = TypeVar("Shown", Entry, Hit)

_TRUSTED_SECONDS = 7 * 24 * 3600  # a check that cannot be repeated must not stand for ever


class _ProjectMarks(NamedTuple):
    """What is kept of one check. It holds no text of a fact."""

    git_folder: str
    branch: str
    checked_at: float
    gone: dict[str, dict[str, str | None]]  # by a fact's key, the codes of its lost names and their new paths


class _AllMarks(NamedTuple):
    by_root: Mapping[str, _ProjectMarks]
    keys: frozenset[str]  # of every marked fact, so that most answers need no further look


_NO_MARKS = _AllMarks({}, frozenset())


def with_marks(context: Context, items: list[Shown]) -> list[Shown]:
    """Return the entries or hits, each outdated one with marks that say what is gone."""
    stored = _read(context.home)
    suspects = [item for item in items if _key(item) in stored.keys] if stored.keys else []
    if not suspects:
        return items
    checkouts = checkouts_of(context)
    gone_in = {}
    for project in {item.project for item in suspects}:
        checkout = checkouts.get(project)
        marks = stored.by_root.get(checkout.root if checkout else project or "")
        if marks and _still_hold(marks):
            gone_in[project] = marks.gone
    return [_marked(item, gone_in[item.project]) if item.project in gone_in else item for item in items]


def describe(gone: Mapping[Name, str | None]) -> tuple[str, ...]:
    """Return a sentence for each lost name, with its new path if it has one."""
    return tuple(
        t("outdated.moved", name=name.text, path=place) if place else t("outdated.gone", name=name.text)
        for name, place in gone.items()
    )


def store_marks(home: Home, checkout: CodeFolder, gone: Mapping[Fact, Mapping[Name, str | None]]) -> None:
    """Replace the checkout's marks. Hold the cache folder's lock. Raises ReadError, WriteError."""
    before = _read(home).by_root
    stored = {root: marks for root, marks in before.items() if root != checkout.root and _still_hold(marks)}
    if gone:
        codes = {_key(fact): {name.code: gone[fact][name] for name in gone[fact]} for fact in gone}
        branch = branch_code(checkout.git_folder)
        stored[checkout.root] = _ProjectMarks(checkout.git_folder, branch, time.time(), codes)
    if not stored:
        files.remove(marks_path(home))
    elif stored != before:
        files.write_text(marks_path(home), json.dumps(stored))


def _marked(item: Shown, gone: Mapping[str, Mapping[str, str | None]]) -> Shown:
    places = gone.get(_key(item))
    if not places:
        return item
    names = names_in(item.content, item.files)
    lost: dict[Name, str | None] = {name: places[name.code] for name in names if name.code in places}
    return item._replace(marks=(*item.marks, *describe(lost)))


def _key(fact: Fact | Entry | Hit) -> str:
    """Return what a fact's marks are kept under. Rewording the fact changes it."""
    wording = "\n".join((fact.content, *fact.files))
    return f"{fact.id} {crc32(wording.encode(errors='replace')):x}"


def _still_hold(marks: _ProjectMarks) -> bool:
    is_recent = abs(time.time() - marks.checked_at) < _TRUSTED_SECONDS
    return is_recent and branch_code(marks.git_folder) == marks.branch


def _read(home: Home) -> _AllMarks:
    """Return all projects' marks. They are in one file, so that `find --all` looks at one."""
    path = marks_path(home)
    signature = files.signature_if_present(path)
    if signature == files.ABSENT:
        return _NO_MARKS
    return _parse(path, object() if signature == files.UNSETTLED else signature)


@lru_cache(maxsize=4)
def _parse(path: str, signature: object) -> _AllMarks:
    """Return what the file holds, which is nothing if it is damaged. `signature` is for the cache."""
    try:
        stored: dict[str, list[Any]] = dict(json.loads(files.read_plain(path)))
        by_root = {root: _ProjectMarks(*fields) for root, fields in stored.items()}
        return _AllMarks(by_root, frozenset(key for marks in by_root.values() for key in marks.gone))
    except (ReadError, ValueError, TypeError):
        return _NO_MARKS
