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


class Files(NamedTuple):
    """Where `folder_holding` looks for an entry."""

    archived: tuple[bool, ...]  # each as the argument that `Home.document` takes
    only_overflow: bool = False  # the archive's other entries do not count


IN_USE = Files((False, True), only_overflow=True)
ARCHIVE_ONLY = Files((True,))
BOTH_FILES = Files((False, True))


class _Match(NamedTuple):
    fact: Fact
    archived: bool


def folder_holding(
    context: Context,
    handle: str,
    scope: Scope | None,
    look_in: Files,
    prefer_pending: bool = False,
) -> tuple[Folder, bool]:
    """Return the one folder that has this entry, and whether the entry is in its archive.

    `look_in` is IN_USE, ARCHIVE_ONLY or BOTH_FILES. Raises NotFoundError, and
    AmbiguousError if both the project and the user have the id.
    """
    folders = context.coverage(scope_or_both(scope)).near
    found: dict[Folder, _Match] = {}
    for folder in folders:
        for archived in look_in.archived:
            for fact in context.home.document(folder, archived).named(handle):
                if archived and look_in.only_overflow and (fact.obsolete or not fact.overflow):
                    continue
                if folder not in found or context.is_withheld(found[folder].fact):
                    found[folder] = _Match(fact, archived)
    if prefer_pending:
        found = {folder: match for folder, match in found.items() if match.fact.pending} or found
    if all(context.is_withheld(match.fact) for match in found.values()):
        named_files = (False,) if look_in.only_overflow else look_in.archived
        paths = (x.archive if archived else x.memory for x in folders for archived in named_files)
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
    now = draft.folder.entry(fact, archived or draft.is_overflow(fact))
    if seen and now._replace(line=seen.line, handle=seen.handle) != seen:
        raise ChangedError(t("facts.changed", id=handle, now=fact.content, seen=seen.content))
    return fact


def _shown_content(context: Context, fact: Fact) -> str:
    return t("facts.withheld") if context.is_withheld(fact) else fact.content
