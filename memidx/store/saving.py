"""Saving a fact into a draft."""

from collections.abc import Iterable

from memidx.rules.admission import decide, is_bare_password, objection
from memidx.rules.folding import fact_hash
from memidx.rules.item import Item
from memidx.rules.masking import mask_secrets
from memidx.store.draft import Draft
from memidx.texts import t
from memidx.types import Mode, Result


def refuse_unfit(draft: Draft, item: Item, texts: Iterable[str | None]) -> Result | None:
    """The journaled refusal of a blank entry, or of a secret among `texts`; None if all is well."""
    texts, scan = list(texts), draft.settings.sensitive_scan
    fault = objection(item.content, texts, scan)
    if scan and (item.content in texts or item.topic in texts) and is_bare_password(item.topic, item.content):
        fault = "secret"
    if fault is None:
        return None
    draft.log("reject", topic=item.topic, reason="blank" if fault == "blank" else "secret")
    return Result("rejected", None, t(f"facts.{fault}"))


def save(draft: Draft, new: Item, mode: Mode, target: str | None = None, reason: str | None = None) -> Result:
    """`new` has its content, topic, date, section and area. Raises NotFoundError for a wrong `target`."""
    if refusal := refuse_unfit(draft, new, (new.content, new.topic, new.section, new.area, reason)):
        return refusal
    action, existing, dropped = decide(draft.memory.items, new, mode, draft.find(target) if target else None)
    if action == "deduped":
        twin = existing[0]
        draft.log("dedupe", id=twin.id, topic=new.topic, hash=fact_hash(twin.topic, twin.content), mode=mode)
        return Result(
            action, twin.id, t("facts.deduped_pending" if twin.pending else "facts.deduped", id=twin.id)
        )
    for item in dropped:
        draft.log("delete", None, item, mode=mode, reason=reason)
    changes: dict[Item, Item | None] = dict.fromkeys(dropped)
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
        others = tuple(dict.fromkeys(item.handle for item in existing))
        section = draft.memory.section_named(new.section)
        new = new._replace(id=draft.new_id(), section=section, pending=bool(others), conflict_with=others)
        fields = {"with": ",".join(others) or None, "mode": mode, "reason": reason}
        draft.log("conflict" if others else "save", new, **fields)
        in_use = "; ".join(f"{item.id}: {item.content}" for item in existing)
        message = t(f"facts.{action}", id=new.id, scope=t(f"facts.{draft.folder.scope}"), others=in_use)
    if changes:
        draft.memory = draft.memory.replace(changes)
    if action != "updated":
        draft.add([new], new.section)
    gone = [t("facts.dropped", id=x.id, content=new.content if x.pending else x.content) for x in dropped]
    is_masked = draft.settings.sensitive_scan and mask_secrets(new.content) != new.content
    return Result(action, new.id, " ".join([message, *gone, *[t("facts.looks_secret")] * is_masked]))
