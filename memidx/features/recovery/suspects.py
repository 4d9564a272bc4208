"""Telling quickly which projects may hold a fact that git put back. Nearly always none does.

Every answer to a model passes here, so it finds no checkout and parses no change.
"""

from collections.abc import Sequence
from functools import lru_cache

from memidx.context import Context
from memidx.core.journal.records import forgets_in, replaced_hashes, split_commas
from memidx.core.text import fact_hash
from memidx.errors import ReadError
from memidx.store import files
from memidx.store.forget_markers import markers_if_any
from memidx.types import Entry, Hit


def suspect_projects(context: Context, found: Sequence[Entry | Hit]) -> set[str | None]:
    """Return the roots of the projects in which one of these facts has words once replaced or forgotten.

    None stands for the user's memory.
    """
    by_root: dict[str | None, list[Entry | Hit]] = {}
    for item in found:
        if item.handle:
            by_root.setdefault(item.project, []).append(item)
    if not by_root:
        return set()
    home, suspects = context.home, set[str | None]()
    settings, known, location = home.settings(), home.projects(), context.location
    for root, items in by_root.items():
        place = location if location and location.root == root else known.get(root or "")
        if root and place is None:
            suspects.add(root)
            continue
        try:
            gone = _gone_from_copy(home.journal_copy_path(place.identity if place else None))
            for record in markers_if_any(home.folder(root, settings)):
                gone = gone.union(split_commas(record.hashes))
        except ReadError:  # what can still be read is judged
            suspects.add(root)
            continue
        if gone and any(fact_hash(item.topic, item.content) in gone for item in items):
            suspects.add(root)
    return suspects


def _gone_from_copy(path: str) -> frozenset[str]:
    """Return the hash of each text that a journal's copy says was replaced or forgotten. Raises ReadError."""
    signature = files.signature_if_present(path)
    if signature == files.ABSENT:
        return frozenset()
    return _read_gone(path, object() if signature == files.UNSETTLED else signature)


@lru_cache(maxsize=256)
def _read_gone(path: str, signature: object) -> frozenset[str]:
    """Read the copy. `signature` serves only as a part of the cache's key."""
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise files.read_error(path, error) from error
    forgotten = (text_hash for record in forgets_in([data]) for text_hash in split_commas(record.hashes))
    return replaced_hashes(data).union(forgotten)
