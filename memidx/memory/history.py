"""What changed, and the ways back."""

import re
from typing import TYPE_CHECKING, NamedTuple

from memidx.errors import AmbiguousError, ChangedError, NotFoundError
from memidx.memory.base import check_paging, either
from memidx.memory.changing import Changing
from memidx.store.folder import Folder
from memidx.texts import t
from memidx.types import ReadScope, Result, Scope

if TYPE_CHECKING:
    from memidx.rules.journal.history import Change, Subject
    from memidx.rules.journal.records import Record
    from memidx.store.draft import Draft

_MOST_NAMED = 5
_EVERYDAY = "[A-Za-z][a-z]{0,7}(?: [a-z]{1,8})?|[\u4e00-\u9fff]{1,3}"


class Undone(NamedTuple):
    """`action` is `undone`, or `rejected` with the reason in `message`. `changes` are the undo's own."""

    action: str
    id: str | None
    message: str
    changes: "tuple[Change, ...]" = ()


class History(Changing):
    """These are a person's: under `as_model` each raises InputError."""

    def history(
        self, id: str | None = None, scope: ReadScope = "both", limit: int | None = None
    ) -> "list[Change]":
        """The journal's records, or one entry's under all its ids, newest first. Deleted entries count.

        Raises NotFoundError, ReadError, and AmbiguousError if both this project and the user have the id.
        """
        from memidx.rules.journal.history import to_change
        from memidx.store import journal

        self._for_a_person("history")
        check_paging(limit)
        if id is None:
            found = {folder: journal.read(folder).records for folder in self._folders(scope)}
        else:
            named = self._subjects(id, scope)
            found = {x: list(dict.fromkeys(r for one in named[x] for r in one.records)) for x in named}
        timeline = _newest_first(found)[:limit]
        return [to_change(record, folder.project) for folder, record in timeline]

    def undo(self, scope: Scope | None = None, *, txn: str | None = None, redo: bool = False) -> Undone:
        """Takes back this installation's last operation; called again, the one before.

        `txn` names one operation instead, and `redo` takes back the last undo.
        """
        from memidx.rules.journal.history import to_change
        from memidx.rules.journal.records import to_record
        from memidx.rules.journal.undoing import next_to_redo, next_to_undo, operations
        from memidx.store import journal
        from memidx.store.history.undoing import undo

        self._for_a_person("undo")
        if not self.settings.audit_enabled:
            return Undone("rejected", None, t("history.no_journal"))
        timeline = _newest_first({x: journal.read(x).records for x in self._folders(either(scope))})
        done = operations((x for _, x in reversed(timeline)), self._home.origin if timeline else None)
        target = txn or (next_to_redo(done) if redo else next_to_undo(done))
        if target not in done:
            why = "history.not_ours" if txn else "history.no_redo" if redo else "history.no_undo"
            return Undone("rejected", None, t(why, txn=txn))
        folder = next(folder for folder, record in timeline if record is done[target][0])
        drafts = []

        def plan(draft: "Draft") -> Result:
            drafts.append(draft)
            return undo(self._home, draft, target)

        try:
            result = self._change(folder, plan, budgeted=False)
        except ChangedError as error:
            return Undone("rejected", None, t("history.cannot_undo", cause=error))
        changes = tuple(to_change(to_record(fields), folder.project) for fields in drafts[-1].records)
        told = t("history.undone", what=_summary(done[target]), scope=t(f"facts.{folder.scope}"))
        return Undone(result.action, result.id, f"{told} {result.message}".strip(), changes)

    def forget(self, id: str, *, scope: Scope | None = None) -> Result:
        """Deletes an entry for good, and wipes each text that it has had from journal, digests and index.

        It may have been deleted already. Raises NotFoundError, AmbiguousError, ReadError, WriteError.
        """
        from memidx.rules.journal.history import traces
        from memidx.store.history.forgetting import forget, still_mentioned
        from memidx.store.turns.digests import blank_text

        self._for_a_person("forget")
        ((folder, found),) = self._subjects(id, either(scope)).items()
        texts = traces(id, found).contents
        # Said in another project, an everyday word such as `main` is not this fact.
        everyday = {text for text in texts if folder.project and re.fullmatch(_EVERYDAY, text)}
        try:
            # The journal goes last: until then it knows the texts, so a run that failed can be repeated.
            for text in sorted(texts, key=len, reverse=True):
                blank_text(self._home, text, t("history.blank"), self.identity if text in everyday else None)
            result = self._change(folder, lambda draft: forget(draft, id), budgeted=False)
        finally:
            self._index.discard()
        elsewhere = still_mentioned(self._home, self._folders("both"), texts)
        notes = [t("history.still_in", paths=", ".join(elsewhere))] if elsewhere else []
        notes += [t("history.everyday")] if everyday else []
        return result._replace(message=" ".join([result.message, *notes]))

    def words_of(self, id: str, *, scope: Scope | None = None) -> str:
        """The last known words of the entry that `forget` would take, to show first. Raises as it does."""
        from memidx.rules.journal.history import traces

        self._for_a_person("history")
        (found,) = self._subjects(id, either(scope)).values()
        traces(id, found)  # raises if they are several entries
        return found[0].label

    def _subjects(self, handle: str, scope: ReadScope) -> "dict[Folder, list[Subject]]":
        from memidx.rules.journal.history import subjects
        from memidx.store import journal

        folders, found = self._folders(scope), {}
        for folder in folders:
            (records, _, _), replay = journal.replayed(folder)
            if named := subjects(handle, records, replay, *self._home.documents(folder)):
                found[folder] = named
        if not found:
            paths = ", ".join(folder.directory for folder in folders[:2])
            raise NotFoundError(t("facts.not_found", id=handle, path=paths))
        if len(found) > 1 and scope != "all":
            places = "\n".join(f"  {folder.scope}: {named[0].label}" for folder, named in found.items())
            raise AmbiguousError(t("facts.ambiguous", id=handle, places=places))
        return found


def _summary(records: "list[Record]") -> str:
    from memidx.rules.journal.undoing import name_of

    records = [record for record in records if record.op != "renumber"]  # a new id stays
    named = [f"{record.op} {name_of(record)}".strip() for record in records[:_MOST_NAMED]]
    return ", ".join(named + ["…"] * (len(records) > _MOST_NAMED))


def _newest_first(journals: "dict[Folder, list[Record]]") -> "list[tuple[Folder, Record]]":
    """Each journal keeps its own order, which a wrong clock does not upset."""
    from heapq import merge

    each = ([(folder, record) for record in reversed(records)] for folder, records in journals.items())
    return list(merge(*each, key=lambda pair: pair[1].at or "", reverse=True))
