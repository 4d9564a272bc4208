"""Finding the entry that an id or a handle names."""

from typing import NamedTuple

from memidx.arguments import scope_or_both
from memidx.context import Context
from memidx.core.fact import Fact
from memidx.errors import AmbiguousError, ChangedError, NotFoundError
from memidx.store.draft import Draft
from memidx.store.folder import Folder
from memidx.texts import t
from memidx.types import Entry, Scope

# The files that `folder_holding` looks in, each as the `archived` that `Home.document` takes.
MEMORY_ONLY = (False,)
ARCHIVE_ONLY = (True,)
BOTH_FILES = (False, True)


class _Match(NamedTuple):
    fact: Fact
    archived: bool


def folder_holding(
    context: Context,
    handle: str,
    scope: Scope | None,
    look_in: tuple[bool, ...],
    prefer_pending: bool = False,
) -> tuple[Folder, bool]:
    """Return the one folder that has this entry, and whether the entry is in its archive.

    `look_in` is MEMORY_ONLY, ARCHIVE_ONLY or BOTH_FILES. Raises NotFoundError, and
    AmbiguousError if both the project and the user have the id.
    """
    folders = context.coverage(scope_or_both(scope)).near
    found: dict[Folder, _Match] = {}
    for folder in folders:
        for archived in look_in:
            for fact in context.home.document(folder, archived).named(handle):
                if folder not in found or context.is_withheld(found[folder].fact):
                    found[folder] = _Match(fact, archived)
    if prefer_pending:
        found = {folder: match for folder, match in found.items() if match.fact.pending} or found
    if all(context.is_withheld(match.fact) for match in found.values()):
        paths = (x.archive if archived else x.memory for x in folders for archived in look_in)
        raise NotFoundError(t("facts.not_found", id=handle, path=", ".join(paths)))
    # A withheld entry counts: a model that was told its id must not hit the other scope's by it.
    if len(found) > 1:
        places = "\n".join(
            f"  {folder.scope}: {_shown_content(context, match.fact)}" for folder, match in found.items()
        )
        raise AmbiguousError(t("facts.ambiguous", id=handle, places=places))
    folder, match = found.popitem()
    return folder, match.archived


def find_unchanged(draft: Draft, handle: str, seen: Entry | None, archived: bool = False) -> Fact:
    """Return the entry, provided that it still is as the caller has `seen` it.

    Raises ChangedError, NotFoundError, AmbiguousError.
    """
    fact = draft.find(handle, archived)
    if seen and draft.folder.entry(fact, archived)._replace(line=seen.line, handle=seen.handle) != seen:
        raise ChangedError(t("facts.changed", id=handle, now=fact.content, seen=seen.content))
    return fact


def _shown_content(context: Context, fact: Fact) -> str:
    return t("facts.withheld") if context.is_withheld(fact) else fact.content
