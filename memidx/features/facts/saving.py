"""Saving a fact."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from memidx.arguments import check_choice
from memidx.context import Context
from memidx.core.fact import Fact
from memidx.core.masking import mask_secrets
from memidx.core.text import fact_hash, topic_key
from memidx.errors import AmbiguousError, InputError, ReadError
from memidx.features.changes import apply_change
from memidx.features.facts.admission import decide, is_bare_password, one_line, rejection_reason
from memidx.features.facts.overflow import move_to_overflow
from memidx.features.facts.paths import stored_paths
from memidx.store.draft import Draft
from memidx.texts import t
from memidx.types import Mode, Result, Scope


class _Request(NamedTuple):
    """A save as it was asked for."""

    new: Fact  # with its content, topic, date, section, area and files
    mode: Mode
    target: str | None  # the id that an update names
    reason: str | None
    budget: int


def save(
    context: Context,
    topic: str,
    content: str,
    mode: Mode,
    scope: Scope,
    id: str | None,
    section: str | None,
    area: str | None,
    reason: str | None,
    files: Iterable[str] = (),
) -> Result:
    """Save one fact, dated today. Raises InputError for an argument that cannot be used."""
    check_choice("mode", mode, Mode)
    check_choice("scope", scope, Scope)
    if id and mode != "update":
        raise InputError(t("facts.id_needs_update"))
    folder = context.folder(scope)
    new = Fact(
        one_line(content, "fact") or "",
        topic=one_line(topic),
        at=date.today().isoformat(),
        section=one_line(section),
        area=one_line(area) if scope == "project" else None,
        files=stored_paths(files, folder.project),
    )
    if id and new.topic:
        _check_scope_of_id(context, id, new.topic, scope)
    request = _Request(new, mode, id, one_line(reason), context.home.budget(folder))
    saved = apply_change(context, folder, lambda draft: _plan_save(draft, request))
    if scope == "project" and saved.action != "rejected" and context.project != context.identity:
        return saved._replace(message=f"{saved.message} {t('projects.on_branch')}")
    return saved


def reject_if_invalid(draft: Draft, fact: Fact, texts: Iterable[str | None]) -> Result | None:
    """Journal and return the refusal of a blank entry, or of a secret among `texts`; None if all is well."""
    texts, scan = list(texts), draft.settings.sensitive_scan
    fault = rejection_reason(fact.content, texts, scan)
    if scan and (fact.content in texts or fact.topic in texts) and is_bare_password(fact.topic, fact.content):
        fault = "secret"
    if fault is None:
        return None
    draft.log("reject", topic=fact.topic, reason="blank" if fault == "blank" else "secret")
    return Result("rejected", None, t(f"facts.{fault}"))


def _plan_save(draft: Draft, request: _Request) -> Result:
    """Add the new fact, or dedupe, update or freeze it, as the mode and the topic's entries require.

    Raises NotFoundError if the request names an id that is not there.
    """
    new, mode, reason = request.new, request.mode, request.reason
    brought = (new.content, new.topic, new.section, new.area, reason, *new.files)
    if refusal := reject_if_invalid(draft, new, brought):
        return refusal
    decision = decide(draft.in_use(), new, mode, draft.find(request.target) if request.target else None)
    old: Fact | None = None
    if decision.action == "deduped":
        old = decision.existing[0]
        files = new.files if mode == "update" and new.files else tuple(dict.fromkeys(old.files + new.files))
        if files == old.files:
            draft.log("dedupe", id=old.id, topic=new.topic, hash=fact_hash(old.topic, old.content), mode=mode)
            told = "facts.deduped_pending" if old.pending else "facts.deduped"
            return Result("deduped", old.id, t(told, id=old.id))
        new = old._replace(id=old.id or draft.new_id(), files=files)
        result = Result("updated", new.id, t("facts.files_added", id=new.id, files=", ".join(files)))
    elif decision.action == "updated":
        old = decision.existing[0]
        new = _corrected(draft, old, new)
        result = Result("updated", new.id, t("facts.updated", id=new.id, was=old.content))
    else:
        others = tuple(dict.fromkeys(fact.handle for fact in decision.existing))
        section = draft.memory.section_named(new.section)
        new = new._replace(id=draft.new_id(), section=section, pending=bool(others), conflict_with=others)
        in_use = "; ".join(f"{fact.id}: {fact.content}" for fact in decision.existing)
        scope = t(f"facts.{draft.folder.scope}")
        result = Result(
            decision.action, new.id, t(f"facts.{decision.action}", id=new.id, scope=scope, others=in_use)
        )
    sentences = [result.message]
    for fact in decision.dropped:
        sentences.append(
            t("facts.dropped", id=fact.id, content=new.content if fact.pending else fact.content)
        )
    sentences += _store(draft, request, new, old, decision.dropped)
    if draft.settings.sensitive_scan and mask_secrets(new.content) != new.content:
        sentences.append(t("facts.looks_secret"))
    return result._replace(message=" ".join(sentences))


def _corrected(draft: Draft, old: Fact, new: Fact) -> Fact:
    """Return the old entry with the new text and date. It keeps its id, place and area."""
    return old._replace(
        content=new.content,
        id=old.id or draft.new_id(),
        topic=new.topic or old.topic,
        at=new.at,
        area=old.area or new.area,
        files=new.files or old.files,
    )


def _store(
    draft: Draft, request: _Request, new: Fact, old: Fact | None, dropped: Sequence[Fact]
) -> list[str]:
    """Put `new` in the place of `old`, or add it, and remove the `dropped` entries.

    If a model's save does not fit the budget, it goes to the archive, and the returned note says so.
    """
    before, fields = draft.memory, {"mode": request.mode, "reason": request.reason}
    retired = [fact for fact in (*dropped, old) if fact and not draft.is_overflow(fact)]
    for fact in dropped:
        draft.log_in_use("delete", None, fact, **fields)
    changes: dict[Fact, Fact | None] = dict.fromkeys(dropped)
    if old:
        draft.log_in_use("update", new, old, **fields)
        draft.change_in_use(changes | {old: new})
    else:
        fields["with"] = ",".join(new.conflict_with) or None
        draft.log("conflict" if new.pending else "save", new, **fields)
        draft.change_in_use(changes)
        draft.add([new], new.section)
    if not draft.actor.is_model or draft.memory.size <= max(before.size, request.budget):
        return []
    without = before.replace(dict.fromkeys(retired)) if retired else before
    return [move_to_overflow(draft, new, without, request.budget)]


def _check_scope_of_id(context: Context, handle: str, topic: str, scope: Scope) -> None:
    """Raise AmbiguousError if the id and topic of an update belong to the other scope.

    Both scopes count from m001, so an update that leaves its scope out could hit another fact.
    """
    topics: dict[Scope, set[str]] = {}
    for folder in context.coverage("both").near:
        with suppress(ReadError):
            named = context.home.document(folder).named(handle)
            topics[folder.scope] = {topic_key(x.topic) for x in named if not context.is_withheld(x)}
    holders = [name for name, keys in topics.items() if topic_key(topic) in keys]
    if holders and scope not in holders:
        raise AmbiguousError(t("facts.other_scope", id=handle, topic=topic, scope=holders[0]))
