"""Editing, deleting, archiving and restoring the entries that are already there."""

from collections.abc import Iterable, Sequence

from memidx.context import Context
from memidx.core.fact import Fact
from memidx.core.masking import holds_mask, secrets_in
from memidx.core.placement import family_of
from memidx.errors import InputError
from memidx.features.changes import apply_change
from memidx.features.facts.admission import decide, fact_text, one_line
from memidx.features.facts.lookup import ARCHIVE_ONLY, BOTH_FILES, IN_USE, find_unchanged, folder_holding
from memidx.features.facts.moving import move_to_archive, move_to_memory, move_to_section
from memidx.features.facts.orphans import noted_children
from memidx.features.facts.paths import stored_paths
from memidx.features.facts.saving import reject_if_invalid
from memidx.features.outdated.recording import with_names_found
from memidx.store.draft import Draft
from memidx.texts import t
from memidx.types import Entry, Result, Scope


def edit(
    context: Context,
    id: str,
    scope: Scope | None,
    seen: Entry | None,
    files: Iterable[str] | None,
    **given: str | None,
) -> Result:
    """Change those of an entry's fields that are not None: `files`, and the texts in `given`."""
    folder, _ = folder_holding(context, id, scope, IN_USE)
    area = given.get("area")
    if not folder.project:
        given["area"] = None
    fields = {
        name: fact_text(text) if name == "content" else one_line(text)
        for name, text in given.items()
        if text is not None
    }
    paths = None if files is None else stored_paths(files, folder.project)
    if area and not fields and paths is None:
        raise InputError(t("facts.area_needs_project", id=id))
    return apply_change(
        context,
        folder,
        lambda draft: _plan_edit(context, draft, find_unchanged(draft, id, seen), fields, paths),
    )


def delete(context: Context, id: str, scope: Scope | None, reason: str | None, seen: Entry | None) -> Result:
    """Remove an entry from MEMORY.md or from the archive."""
    folder, archived = folder_holding(context, id, scope, BOTH_FILES)
    why = one_line(reason)
    return apply_change(
        context,
        folder,
        lambda draft: _plan_delete(draft, find_unchanged(draft, id, seen, archived), archived, why),
    )


def archive(
    context: Context, id: str, scope: Scope | None, obsolete: bool, reason: str | None, seen: Entry | None
) -> Result:
    """Move an entry to the archive, or retire one that is there as overflow or as still true."""
    folder, archived = folder_holding(context, id, scope, BOTH_FILES if obsolete else IN_USE)
    why = one_line(reason)
    if archived:
        return apply_change(
            context,
            folder,
            lambda draft: _plan_retire(draft, find_unchanged(draft, id, seen, archived=True), obsolete, why),
        )
    return apply_change(
        context, folder, lambda draft: _plan_archive(draft, find_unchanged(draft, id, seen), obsolete, why)
    )


def restore(context: Context, id: str, scope: Scope | None) -> Result:
    """Move an entry from the archive back to MEMORY.md."""
    folder, _ = folder_holding(context, id, scope, ARCHIVE_ONLY)
    return apply_change(context, folder, lambda draft: _plan_restore(draft, draft.find(id, archived=True)))


def _plan_edit(
    context: Context, draft: Draft, old: Fact, fields: dict[str, str | None], files: tuple[str, ...] | None
) -> Result:
    """Give the entry the new `files`, and the texts in `fields`, unless they must be refused."""
    content = fields.get("content", old.content) or ""
    topic, area = fields.get("topic", old.topic), fields.get("area", old.area)
    archived = draft.is_overflow(old)
    section = (
        draft.document(archived).section_named(fields["section"]) if "section" in fields else old.section
    )
    new = old._replace(content=content, topic=topic, area=area, section=section)
    if files is not None:
        new = new._replace(files=files)
    if new == old:
        return Result("unchanged", old.id, t("facts.unchanged", id=old.handle))
    # What a person typed into the file is theirs: only the text that this edit brings is judged.
    brought = [
        text for text in fields.values() if text not in (old.content, old.topic, old.section, old.area)
    ]
    brought += [path for path in new.files if path not in old.files]
    secrets = secrets_in(content)
    if secrets and secrets <= secrets_in(old.content) and not holds_mask(content):
        brought = [text for text in brought if text != content]  # it holds only the secrets that it had
    if refusal := reject_if_invalid(draft, new, brought):
        return refusal
    new = with_names_found(context, draft.folder, new._replace(id=old.id or draft.new_id()), old)
    if section == old.section:
        draft.log_in_use("update", new, old)
        draft.replace({old: new}, archived)
    else:
        move_to_section(draft, old, new)
    return Result("updated", new.id, t("facts.updated", id=new.id, was=old.quoted))


def _plan_delete(draft: Draft, fact: Fact, archived: bool, reason: str | None) -> Result:
    """Remove the entry alone. The reply tells of its children, which stay."""
    _, *children = family_of(draft.document(archived), fact)
    draft.log("delete", None, fact, reason=reason, archived=archived or None)
    noted = noted_children(draft, fact, archived, fact.content)
    draft.replace({fact: None, **noted}, archived)
    told = t("facts.deleted", id=fact.handle, content=fact.quoted)
    key = "facts.children_noted" if noted else "facts.children_stay"
    return Result("deleted", fact.id, _with_children(told, key, children))


def _plan_archive(draft: Draft, fact: Fact, obsolete: bool, reason: str | None) -> Result:
    """Move the entry and its children from MEMORY.md to the same section of the archive."""
    return _archived_result(*move_to_archive(draft, fact, reason, obsolete=obsolete, overflow=False))


def _plan_retire(draft: Draft, fact: Fact, obsolete: bool, reason: str | None) -> Result:
    """Take an archived entry and its children out of use, and mark them as obsolete if asked to."""
    family = family_of(draft.archive, fact)
    changes = {
        old: old._replace(id=old.id or draft.new_id(), obsolete=obsolete or old.obsolete, overflow=False)
        for old in family
        if old.overflow or (obsolete and not old.obsolete)
    }
    for old, new in changes.items():
        draft.log("update", new, old, reason=reason, archived=True)
    draft.replace(changes, archived=True)
    return _archived_result(*(changes.get(old, old) for old in family))


def _archived_result(fact: Fact, *children: Fact) -> Result:
    if fact.obsolete:
        told = "obsolete"
    elif fact.pending:
        told = "archived_pending"
    else:
        told = "archived"
    return Result(
        "archived",
        fact.id,
        _with_children(t(f"facts.{told}", id=fact.handle), "facts.children_too", children),
    )


def _plan_restore(draft: Draft, fact: Fact) -> Result:
    """Move the entry back to MEMORY.md, unless the same fact was saved there again."""
    decision = decide([x for x in draft.in_use() if x is not fact], fact, "new")
    if decision.action == "deduped" and not fact.under:
        twin = decision.existing[0]
        return Result("deduped", twin.id, t("facts.not_restored", id=fact.handle, twin=twin.handle))
    rivals = "; ".join(f"{x.id}: {x.quoted}" for x in decision.existing)
    notes = [t("facts.also_in_use", others=rivals)] if rivals else []
    back, *children = move_to_memory(draft, fact)
    told = _with_children(t("facts.restored", id=back.id), "facts.children_too", children)
    return Result("restored", back.id, " ".join([told, *notes]))


def _with_children(told: str, key: str, children: Sequence[Fact]) -> str:
    """Return the message, with a sentence on the entries nested under its entry if there are any."""
    return f"{told} {t(key, count=len(children))}" if children else told
