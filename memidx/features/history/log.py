"""Reading the journals: all their records, or those of one entry."""

from heapq import merge

from memidx.arguments import check_paging
from memidx.context import Context
from memidx.core.journal.records import Record
from memidx.errors import AmbiguousError, NotFoundError
from memidx.features.history.entry_history import Change, TracedEntry, find_entries, to_change
from memidx.features.history.story import whole_story
from memidx.store.folder import Folder
from memidx.texts import t
from memidx.types import ReadScope


def history(context: Context, id: str | None, scope: ReadScope, limit: int | None) -> list[Change]:
    """Return the scope's records, or only those of the entry `id`, newest first."""
    check_paging(limit)
    if id is None:
        found = {x: whole_story(context.home, x)[0].records for x in context.folders(scope)}
    else:
        named = entries_named(context, id, scope)
        found = {
            folder: list(dict.fromkeys(record for entry in entries for record in entry.records))
            for folder, entries in named.items()
        }
    timeline = newest_first(found)[:limit]
    return [to_change(record, folder.project) for folder, record in timeline]


def entries_named(context: Context, handle: str, scope: ReadScope) -> dict[Folder, list[TracedEntry]]:
    """Return, by folder, the present and past entries that an id or a handle names.

    Raises NotFoundError, and AmbiguousError if both the project and the user have some.
    """
    folders, found = context.folders(scope), {}
    for folder in folders:
        stored, replay = whole_story(context.home, folder)
        if named := find_entries(handle, stored.records, replay, *context.home.documents(folder)):
            found[folder] = named
    if not found:
        paths = ", ".join(folder.directory for folder in folders[:2])
        raise NotFoundError(t("facts.not_found", id=handle, path=paths))
    if len(found) > 1 and scope != "all":
        places = "\n".join(f"  {folder.scope}: {named[0].label}" for folder, named in found.items())
        raise AmbiguousError(t("facts.ambiguous", id=handle, places=places))
    return found


def newest_first(journals: dict[Folder, list[Record]]) -> list[tuple[Folder, Record]]:
    """Merge journals into one timeline. Each keeps its own order, which a wrong clock does not upset."""
    each = ([(folder, record) for record in reversed(records)] for folder, records in journals.items())
    return list(merge(*each, key=_time_of, reverse=True))


def _time_of(item: tuple[Folder, Record]) -> str:
    _, record = item
    return record.at or ""
