"""Saving facts, and changing those that are there."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING

from memidx.errors import AmbiguousError, InputError, NotFoundError, ReadError
from memidx.memory.base import Base, choice, either
from memidx.rules.folding import topic_key
from memidx.rules.item import Item
from memidx.store.folder import Folder
from memidx.texts import t
from memidx.types import Conflict, Entry, Mode, ReadScope, Resolution, Result, Scope

if TYPE_CHECKING:
    from memidx.store.draft import Draft


class Changing(Base):
    """Each method raises ReadError or WriteError if the files fail it, with nothing lost.

    One that takes an `id` takes a handle too, and raises NotFoundError or AmbiguousError. Given `seen`,
    the entry as the caller last saw it, it raises ChangedError rather than act on a newer one.
    """

    def save(
        self,
        topic: str,
        content: str,
        mode: Mode = "new",
        *,
        scope: Scope = "project",
        id: str | None = None,
        section: str | None = None,
        area: str | None = None,
        reason: str | None = None,
    ) -> Result:
        """The action is `created`, `deduped`, `updated`, `conflicted` or `rejected`."""
        from memidx.rules.admission import one_line
        from memidx.store.saving import save

        choice("mode", mode, Mode)
        choice("scope", scope, Scope)
        if id and mode != "update":
            raise InputError(t("facts.id_needs_update"))
        new = Item(
            one_line(content, "fact") or "",
            topic=one_line(topic),
            at=date.today().isoformat(),
            section=one_line(section),
            area=one_line(area) if scope == "project" else None,
        )
        if id and new.topic:
            self._refuse_a_mix_up(id, new.topic, scope)
        saved = self._change(self._folder(scope), lambda draft: save(draft, new, mode, id, one_line(reason)))
        if scope == "project" and saved.action != "rejected" and self.project != self.identity:
            return saved._replace(message=f"{saved.message} {t('projects.on_branch')}")
        return saved

    def edit(
        self,
        id: str,
        *,
        content: str | None = None,
        topic: str | None = None,
        section: str | None = None,
        area: str | None = None,
        scope: Scope | None = None,
        seen: Entry | None = None,
    ) -> Result:
        """Changes the fields that are given, and keeps the date. An empty topic or area removes it."""
        from memidx.rules.admission import one_line
        from memidx.store.editing import as_seen, edit

        folder, _ = self._holder(id, scope, (False,))
        given = {
            "content": content,
            "topic": topic,
            "section": section,
            "area": area if folder.project else None,
        }
        fields = {
            name: one_line(text, "fact" if name == "content" else "label")
            for name, text in given.items()
            if text is not None
        }
        if area and not fields:
            raise InputError(t("facts.area_needs_project", id=id))
        return self._change(folder, lambda draft: edit(draft, as_seen(draft, id, seen), fields))

    def delete(
        self, id: str, *, scope: Scope | None = None, reason: str | None = None, seen: Entry | None = None
    ) -> Result:
        """From MEMORY.md or the archive. The journal keeps the text, so `undo` brings it back."""
        from memidx.rules.admission import one_line
        from memidx.store.editing import as_seen, delete

        folder, archived = self._holder(id, scope, (False, True))
        why = one_line(reason)
        return self._change(
            folder, lambda draft: delete(draft, as_seen(draft, id, seen, archived), archived, why)
        )

    def archive(
        self,
        id: str,
        *,
        scope: Scope | None = None,
        obsolete: bool = False,
        reason: str | None = None,
        seen: Entry | None = None,
    ) -> Result:
        """Out of the budget, and still found. A model never gets a fact archived as `obsolete`.

        One that is in the archive already can still be marked so.
        """
        from memidx.rules.admission import one_line
        from memidx.store.editing import archive, as_seen, mark_obsolete

        folder, archived = self._holder(id, scope, (False, True) if obsolete else (False,))
        why = one_line(reason)
        if archived:
            return self._change(
                folder, lambda draft: mark_obsolete(draft, as_seen(draft, id, seen, True), why)
            )
        return self._change(folder, lambda draft: archive(draft, as_seen(draft, id, seen), obsolete, why))

    def restore(self, id: str, *, scope: Scope | None = None) -> Result:
        """Back from the archive, if the budget has room; `deduped` if the same fact was saved since."""
        from memidx.store.editing import restore

        folder, _ = self._holder(id, scope, (True,))
        return self._change(folder, lambda draft: restore(draft, draft.find(id, archived=True)))

    def conflicts(self, scope: ReadScope = "both") -> list[Conflict]:
        from memidx.rules.conflicts import disputes

        self._for_a_person("conflicts")
        return [
            Conflict(
                dispute.pending.topic,
                folder.entry(dispute.pending),
                tuple(map(folder.entry, dispute.others)),
                folder.entry(dispute.sides[0]),
                folder.entry(dispute.sides[-1]),
            )
            for folder, document in self._documents(scope)
            for dispute in disputes(document.items)
        ]

    def resolve(
        self, id: str, action: Resolution, *, scope: Scope | None = None, seen: Conflict | None = None
    ) -> Result:
        """`id` is the pending entry's. `later` writes nothing."""
        from memidx.store.editing import resolve

        choice("action", action, Resolution)
        folder, _ = self._holder(id, scope, (False,), prefer_pending=True)
        if action == "later":
            if not any(item.pending for item in self._home.document(folder).named(id)):
                raise InputError(t("facts.not_pending", id=id))
            return Result("later", id, t("facts.later", id=id))
        return self._change(folder, lambda draft: resolve(draft, id, action, seen))

    def _change(self, folder: Folder, plan: "Callable[[Draft], Result]", **options: bool) -> Result:
        """See `transaction.change`."""
        from memidx.store.transaction import change

        result = change(self._home, folder, self.actor, plan, **options)
        if folder.project:
            self._note_project()
        return result

    def _refuse_a_mix_up(self, handle: str, topic: str, scope: Scope) -> None:
        """Both scopes count from m001, so an update that leaves its scope out could hit another fact."""
        topics: dict[Scope, set[str]] = {}
        for folder in self._reach("both").near:
            with suppress(ReadError):
                named = self._home.document(folder).named(handle)
                topics[folder.scope] = {topic_key(x.topic) for x in named if not self._is_withheld(x)}
        holders = [name for name, keys in topics.items() if topic_key(topic) in keys]
        if holders and scope not in holders:
            raise AmbiguousError(t("facts.other_scope", id=handle, topic=topic, scope=holders[0]))

    def _holder(
        self, handle: str, scope: Scope | None, in_archive: tuple[bool, ...], prefer_pending: bool = False
    ) -> tuple[Folder, bool]:
        """The one folder that has this entry, and whether it is in the archive."""
        folders = self._reach(either(scope)).near
        found: dict[Folder, tuple[bool, Item]] = {}
        for folder in folders:
            for archived in in_archive:
                for item in self._home.document(folder, archived).named(handle):
                    if folder not in found or self._is_withheld(found[folder][1]):
                        found[folder] = archived, item
        if prefer_pending:
            found = {folder: held for folder, held in found.items() if held[1].pending} or found
        if all(self._is_withheld(item) for _, item in found.values()):
            paths = (x.archive if archived else x.memory for x in folders for archived in in_archive)
            raise NotFoundError(t("facts.not_found", id=handle, path=", ".join(paths)))
        # A withheld entry counts: a model that was told its id must not hit the other scope's by it.
        if len(found) > 1:
            places = "\n".join(
                f"  {folder.scope}: {t('facts.withheld') if self._is_withheld(item) else item.content}"
                for folder, (_, item) in found.items()
            )
            raise AmbiguousError(t("facts.ambiguous", id=handle, places=places))
        ((folder, (archived, _)),) = found.items()
        return folder, archived
