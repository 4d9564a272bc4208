"""Saving a fact."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from memidx.arguments import check_choice
from memidx.context import Context
from memidx.core.fact import Fact
from memidx.core.masking import mask_secrets
from memidx.core.text import fact_hash, topic_key
from memidx.errors import AmbiguousError, InputError, ReadError
from memidx.features.changes import apply_change
from memidx.features.facts.admission import decide, is_bare_password, one_line, rejection_reason
from memidx.store.draft import Draft
from memidx.texts import t
from memidx.types import Mode, Result, Scope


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
) -> Result:
    """Save one fact, dated today. Raises InputError for an argument that cannot be used."""
    check_choice("mode", mode, Mode)
    check_choice("scope", scope, Scope)
    if id and mode != "update":
        raise InputError(t("facts.id_needs_update"))
    new = Fact(
        one_line(content, "fact") or "",
        topic=one_line(topic),
        at=date.today().isoformat(),
        section=one_line(section),
        area=one_line(area) if scope == "project" else None,
    )
    if id and new.topic:
        _check_scope_of_id(context, id, new.topic, scope)
    saved = apply_change(
        context, context.folder(scope), lambda draft: _plan_save(draft, new, mode, id, one_line(reason))
    )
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


def _plan_save(
    draft: Draft, new: Fact, mode: Mode, target: str | None = None, reason: str | None = None
) -> Result:
    """Add `new` to the draft, or dedupe, update or freeze it, as the mode and the topic's entries require.

    `new` has its content, topic, date, section and area. `target` is the id that an update names; a wrong one
    raises NotFoundError.
    """
    if refusal := reject_if_invalid(draft, new, (new.content, new.topic, new.section, new.area, reason)):
        return refusal
    decision = decide(draft.memory.facts, new, mode, draft.find(target) if target else None)
    action, existing, dropped = decision.action, decision.existing, decision.dropped
    if action == "deduped":
        twin = existing[0]
        draft.log("dedupe", id=twin.id, topic=new.topic, hash=fact_hash(twin.topic, twin.content), mode=mode)
        return Result(
            action, twin.id, t("facts.deduped_pending" if twin.pending else "facts.deduped", id=twin.id)
        )
    for fact in dropped:
        draft.log("delete", None, fact, mode=mode, reason=reason)
    changes: dict[Fact, Fact | None] = dict.fromkeys(dropped)
    if action == "updated":
        old = existing[0]
        new = changes[old] = old._replace(
            content=new.content,
            id=old.id or draft.new_id(),
            topic=new.topic or old.topic,
            at=new.at,
            area=old.area or new.area,
        )
        draft.log("update", new, old, mode=mode, reason=reason)
        message = t("facts.updated", id=new.id, was=old.content)
    else:
        others = tuple(dict.fromkeys(fact.handle for fact in existing))
        section = draft.memory.section_named(new.section)
        new = new._replace(id=draft.new_id(), section=section, pending=bool(others), conflict_with=others)
        fields = {"with": ",".join(others) or None, "mode": mode, "reason": reason}
        draft.log("conflict" if others else "save", new, **fields)
        in_use = "; ".join(f"{fact.id}: {fact.content}" for fact in existing)
        message = t(f"facts.{action}", id=new.id, scope=t(f"facts.{draft.folder.scope}"), others=in_use)
    if changes:
        draft.memory = draft.memory.replace(changes)
    if action != "updated":
        draft.add([new], new.section)
    gone = [t("facts.dropped", id=x.id, content=new.content if x.pending else x.content) for x in dropped]
    sentences = [message, *gone]
    if draft.settings.sensitive_scan and mask_secrets(new.content) != new.content:
        sentences.append(t("facts.looks_secret"))
    return Result(action, new.id, " ".join(sentences))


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
