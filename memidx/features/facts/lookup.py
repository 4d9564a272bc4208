"""Finding the entry that an id or a handle names."""

from memidx.arguments import scope_or_both
from memidx.context import Context
from memidx.core.fact import Fact
from memidx.errors import AmbiguousError, ChangedError, NotFoundError
from memidx.store.draft import Draft
from memidx.store.folder import Folder
from memidx.texts import t
from memidx.types import Entry, Scope


def folder_holding(
    context: Context,
    handle: str,
    scope: Scope | None,
    in_archive: tuple[bool, ...],
    prefer_pending: bool = False,
) -> tuple[Folder, bool]:
    """Return the one folder that has this entry, and whether the entry is in its archive.

    `in_archive` lists the files to look in: False for MEMORY.md, True for ARCHIVE.md. Raises NotFoundError,
    and AmbiguousError if both the project and the user have the id.
    """
    folders = context.coverage(scope_or_both(scope)).near
    found: dict[Folder, tuple[bool, Fact]] = {}
    for folder in folders:
        for archived in in_archive:
            for fact in context.home.document(folder, archived).named(handle):
                if folder not in found or context.is_withheld(found[folder][1]):
                    found[folder] = archived, fact
    if prefer_pending:
        found = {folder: held for folder, held in found.items() if held[1].pending} or found
    if all(context.is_withheld(fact) for _, fact in found.values()):
        paths = (x.archive if archived else x.memory for x in folders for archived in in_archive)
        raise NotFoundError(t("facts.not_found", id=handle, path=", ".join(paths)))
    # A withheld entry counts: a model that was told its id must not hit the other scope's by it.
    if len(found) > 1:
        places = "\n".join(
            f"  {folder.scope}: {t('facts.withheld') if context.is_withheld(fact) else fact.content}"
            for folder, (_, fact) in found.items()
        )
        raise AmbiguousError(t("facts.ambiguous", id=handle, places=places))
    ((folder, (archived, _)),) = found.items()
    return folder, archived


def find_unchanged(draft: Draft, handle: str, seen: Entry | None, archived: bool = False) -> Fact:
    """The entry, provided it still is what the caller saw. Raises ChangedError, and as `Draft.find` does."""
    fact = draft.find(handle, archived)
    if seen and draft.folder.entry(fact, archived)._replace(line=seen.line) != seen:
        raise ChangedError(t("facts.changed", id=handle, now=fact.content, seen=seen.content))
    return fact
