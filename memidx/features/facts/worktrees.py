"""The facts that this installation saved in the repository's other worktrees. Only a search finds them."""

import os
import warnings
from collections.abc import Callable
from itertools import product

from memidx.context import Context, Coverage
from memidx.core.document import facts_in_use
from memidx.core.journal.records import split_commas
from memidx.core.text import fact_hash
from memidx.errors import MemidxWarning, ReadError
from memidx.store import journal
from memidx.store.discovery import branch_of, checkout_holding
from memidx.store.folder import Folder
from memidx.store.repositories import is_in_place
from memidx.texts import t
from memidx.types import Hit, Scope

Search = Callable[[Coverage, int], list[Hit]]


def search_with_worktrees(context: Context, coverage: Coverage, limit: int, search: Search) -> list[Hit]:
    """Return the best hits of `search`, over the coverage and the facts that only other worktrees have."""
    wanted = _saved_elsewhere(context, coverage)
    if not wanted:
        return search(coverage, limit)
    roots = {folder.project for folder in wanted}
    wider = coverage._replace(near=(*coverage.near, *wanted), projects=coverage.projects | roots)
    branches: dict[tuple[str, str], str] = {}
    for folder, hashes in wanted.items():
        branches |= dict.fromkeys(product((folder.memory, folder.archive), hashes), _branch(folder))
    asked = limit
    while True:  # most of what a worktree holds is here too, and takes up places in the ranking
        hits, kept = search(wider, asked), []
        for hit in hits:
            if hit.project not in roots:
                kept.append(hit)
            elif branch := branches.get((hit.path, fact_hash(hit.topic, hit.content))):
                # Its id may be another fact's here, so the handle is one that names nothing here.
                mark = t("projects.in_worktree", branch=branch)
                kept.append(hit._replace(handle=f"{hit.handle}@{branch}", marks=(*hit.marks, mark)))
        if len(kept) >= limit or len(hits) < asked:
            return kept[:limit]
        asked *= 4


def in_its_worktree(context: Context, handle: str, scope: Scope | None) -> tuple[Context, str, Scope | None]:
    """Return the context, handle and scope that a search's `m002@branch` stands for; else those given."""
    name, _, branch = handle.partition("@")
    if not branch or scope == "user":
        return context, handle, scope
    for folder in _sibling_folders(context, context.coverage("both")):
        if _branch(folder) == branch:
            there = context.at(folder.project)
            if there.identity == context.identity:
                return there.alone(), name, "project"
    return context, handle, scope


def _saved_elsewhere(context: Context, coverage: Coverage) -> dict[Folder, set[str]]:
    """Return, by folder, the hashes of the facts in use that were saved there and never were here."""
    own = [folder for folder in coverage.near if folder.project]
    siblings = _sibling_folders(context, coverage) if own else []
    if not siblings:
        return {}
    found = {}
    try:
        seen = set().union(*(_ever_held(context, folder) for folder in own))
    except ReadError:  # nothing tells then what was corrected here; the search itself warns of the file
        return {}
    for folder in siblings:
        try:
            if new := _saved_in(context, folder) - seen:
                found[folder] = new
                seen |= new
        except ReadError as error:
            warnings.warn(str(error), MemidxWarning, stacklevel=1)
    return found


def _sibling_folders(context: Context, coverage: Coverage) -> list[Folder]:
    """Return the memory folders that this project has in the repository's other checkouts."""
    checkout = (location := context.location) and location.checkout
    if not (checkout and os.path.isdir(os.path.join(checkout.git_folder, "worktrees"))):
        return []  # the usual case, which must not cost a pass over all known projects
    identities = {place.identity for place in context.places()}
    return [
        context.home.folder(project.path)
        for project in context.home.projects().values()
        if project.identity in identities
        and project.path not in coverage.projects
        and not project.ignored
        and is_in_place(project)
    ]


def _saved_in(context: Context, folder: Folder) -> set[str]:
    """Return the hashes of the folder's facts that are in use, and that this installation wrote."""
    stored, _ = journal.replayed(folder)
    written = {record.hash for record in stored.records if record.origin == context.home.origin}
    facts = facts_in_use(*context.home.documents(folder))
    return {fact_hash(x.topic, x.content) for x in facts if not (x.pending or x.obsolete)} & written


def _ever_held(context: Context, folder: Folder) -> set[str]:
    """Return the hashes of the folder's facts, with those that were corrected, removed or forgotten."""
    documents = context.home.documents(folder)
    hashes = {fact_hash(fact.topic, fact.content) for document in documents for fact in document.facts}
    stored, _ = journal.replayed(folder)
    for record in stored.records:
        hashes.update(filter(None, (record.hash, record.was_hash, *split_commas(record.hashes))))
    return hashes


def _branch(folder: Folder) -> str:
    """Return the branch that the folder's checkout is on, or else the folder's path."""
    checkout = checkout_holding(folder.directory)
    return (checkout and branch_of(checkout)) or folder.directory
