"""What a save does, given the entries that are already there."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from memidx import limits
from memidx.core.fact import Fact
from memidx.core.masking import MASK, holds_credential, holds_mask, mask_secrets
from memidx.core.text import fact_key, fold, topic_key
from memidx.errors import InputError
from memidx.texts import t
from memidx.types import Mode


class Decision(NamedTuple):
    """What a save will do, and to which of the entries that are there."""

    action: Literal["created", "deduped", "updated", "conflicted"]
    existing: Sequence[Fact] = ()  # the twin, the entry to rewrite, or those contradicted
    dropped: Sequence[Fact] = ()


def one_line(text: str | None, what: str = "label") -> str | None:
    """Return the text with its white space collapsed, or None if nothing is left.

    `what` is `fact` or `label`, and chooses the limit of length. Raises InputError.
    """
    if text is None:
        return None
    limits.check(what, len(text), limits.FACT_CHARS if what == "fact" else limits.LABEL_CHARS)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(t("facts.not_unicode")) from None
    return " ".join(text.split()) or None


def rejection_reason(
    content: str, brought: Iterable[str | None], scan: bool
) -> Literal["blank", "secret", "mask"] | None:
    """Return why an entry with this content may not be stored, or None if it may.

    `brought` are the texts that it brings into the file. Given `scan`, a credential among them is refused.
    """
    if not fold(content):
        return "blank"
    texts = list(filter(None, brought))
    if any(map(holds_mask, texts)):
        return "mask"
    return "secret" if scan and any(map(holds_credential, texts)) else None


def is_bare_password(topic: str | None, content: str) -> bool:
    """Tell whether the content is a password that only its topic marks as one.

    Masking, which sees each text alone, would let it through.
    """
    is_labelled = topic_key(topic).endswith(("password", "passwd", "密码", "口令"))
    is_mixed = any(map(str.isdigit, content)) and content.lower() != content != content.upper()
    is_a_name = "/" in content or "password" in content.lower()
    return is_labelled and is_mixed and not is_a_name and mask_secrets(f"pwd={content}") == f"pwd={MASK}"


def decide(facts: Sequence[Fact], new: Fact, mode: Mode, target: Fact | None = None) -> Decision:
    """Decide whether saving `new` among these facts creates, repeats, updates or contradicts an entry.

    `target` is the one entry that an update names by id.
    """
    key = topic_key(new.topic)
    rivals = [fact for fact in facts if key and fact.id and topic_key(fact.topic) == key]
    active = [fact for fact in rivals if not fact.pending]
    new_key = fact_key(new.content)
    twins = [fact for fact in rivals if fact_key(fact.content) == new_key]
    if mode != "update":
        if twins:
            return Decision("deduped", twins[:1])
        return Decision("conflicted", active) if active and mode == "new" else Decision("created")
    replaced = [target] if target else active
    pending_twins = [fact for fact in twins if fact.pending]
    if not replaced:
        return Decision("created", dropped=pending_twins)
    identical = [x for x in replaced if x.content == new.content and topic_key(x.topic) == key]
    if identical:
        return Decision("deduped", identical[:1])
    return Decision("updated", replaced[:1], [*replaced[1:], *pending_twins])
