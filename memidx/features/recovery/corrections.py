"""Keeping from a model the facts that git has put back after they were corrected, retired or forgotten.

This can be on any hook's path: it runs no git, and parses only the records of the facts in question.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

from memidx.context import Context
from memidx.core.fact import Fact
from memidx.core.journal.chains import Holdings, State, Tip, tips
from memidx.core.journal.records import Forgotten, forgets_in, replaced_hashes
from memidx.core.text import fact_hash
from memidx.errors import ReadError
from memidx.store import files
from memidx.store.folder import Folder
from memidx.store.forget_markers import read_markers
from memidx.store.git_state import head_of
from memidx.store.home import Home
from memidx.store.journal import parse_lines
from memidx.store.journal_copy import JournalCopy, existing_copy
from memidx.texts import t
from memidx.types import Entry, Hit

Found = TypeVar("Found", Hit, Entry)
Roots = set[str | None] | None  # the only memories to look at, if it is known that no other needs it


class _CopyText(NamedTuple):
    data: bytes
    replaced: frozenset[str]  # the hash of each text that a change replaced or removed


def with_corrections(context: Context, found: Sequence[Found], roots: Roots = None) -> list[Found]:
    """Return the hits or entries, with a mark on each fact that a change which is not in its file replaced.

    The change may be lost, or on another branch. A fact that a lost change made obsolete is left out.
    """

    def judge_in(folder: Folder) -> Callable[[Found], Found | None] | None:
        copy = existing_copy(context.home, folder)
        if copy is None:
            return None
        text = _text_of(copy)
        return partial(_corrected, copy, text) if text.replaced else None

    return _judged(context, found, roots, judge_in)


def without_forgotten(context: Context, found: Sequence[Found], roots: Roots = None) -> list[Found]:
    """Return the hits or entries, less the facts forgotten on another branch or in another clone."""

    def judge_in(folder: Folder) -> Callable[[Found], Found | None] | None:
        forgotten = _forgotten_in(context.home, folder)
        if not forgotten:
            return None
        return lambda item: None if forgotten.names(fact_hash(item.topic, item.content), item.id) else item

    return _judged(context, found, roots, judge_in)


def _forgotten_in(home: Home, folder: Folder) -> Forgotten:
    """Return what the folder's markers and the journal's copy say was forgotten. Raises ReadError."""
    forgets = read_markers(folder)
    if copy := existing_copy(home, folder):
        forgets += forgets_in([_text_of(copy).data])
    return Forgotten(forgets)


def _judged(
    context: Context,
    found: Sequence[Found],
    roots: Roots,
    judge_in: Callable[[Folder], Callable[[Found], Found | None] | None],
) -> list[Found]:
    """Pass each memory's facts through that memory's judge, if it has one. None drops a fact."""
    judges = {}
    for root in roots or {item.project for item in found if item.handle}:
        with suppress(ReadError):  # the memory itself is still worth having
            judges[root] = judge_in(context.home.folder(root))
    kept = []
    for item in found:
        judge = judges.get(item.project) if item.handle else None
        if outcome := judge(item) if judge else item:
            kept.append(outcome)
    return kept


def _corrected(copy: JournalCopy, text: _CopyText, item: Found) -> Found | None:
    """Return the fact with a mark if it was replaced or deleted, and None if it must be withheld."""
    text_hash = fact_hash(item.topic, item.content)
    tip = _last_change(text, item, text_hash) if text_hash in text.replaced else None
    if tip is None:
        return item
    new, branch = tip.state and tip.state.fact, tip.record.branch
    elsewhere = branch and branch != head_of(copy.checkout).branch
    place = t("recovery.on_branch", branch=branch) if elsewhere else t("recovery.not_in_file")
    if new is None:
        mark = t("recovery.mark_deleted", place=place)
    elif new.obsolete and not elsewhere:
        return None
    elif new.obsolete:  # that branch may never be merged, and here the fact may still hold
        mark = t("recovery.mark_obsolete", place=place)
    elif _holdings(item).with_words(tip.subject):
        return item
    elif copy.is_from_sibling(tip.record):  # another worktree's facts are never volunteered
        mark = t("recovery.mark_changed", place=place)
    else:
        mark = t("recovery.mark_corrected", place=place, content=new.content)
    return item._replace(marks=(*item.marks, mark))


def _last_change(text: _CopyText, item: Hit | Entry, text_hash: str) -> Tip | None:
    """Return the last change to the entry that has had the fact's words, unless it was settled."""
    sign = f'"{item.id or text_hash}"'.encode()
    lines = (line for line in text.data.splitlines() if b'"settles"' in line or sign in line)
    held = _holdings(item)
    for tip in reversed(tips(parse_lines(lines))):
        if any(held.with_words(state) for state in (tip.subject, *tip.earlier) if state.fact.id == item.id):
            return tip
    return None


def _holdings(item: Hit | Entry) -> Holdings:
    return Holdings([State(Fact(item.content, item.id, item.topic), archived=False)])


def _text_of(copy: JournalCopy) -> _CopyText:
    """Return the copy's text, shared while its file is unchanged. Raises ReadError."""
    signature = files.signature(copy.path)
    read = _read.__wrapped__ if signature == files.UNSETTLED else _read
    return read(copy, signature)


@lru_cache(maxsize=2)
def _read(copy: JournalCopy, signature: str) -> _CopyText:
    """Read the copy. `signature` serves only as a part of the cache's key."""
    data = copy.read()
    return _CopyText(data, replaced_hashes(data))
