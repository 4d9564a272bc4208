"""What a save does, given the entries that are already there."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from memidx import limits
from memidx.core.code_lines import tidy_content
from memidx.core.fact import Fact, areas_overlap
from memidx.core.masking import holds_credential, holds_mask
from memidx.core.text import fact_key, fold, letters_of, topic_key
from memidx.errors import InputError
from memidx.texts import t
from memidx.types import Mode

_SENTENCE = r"\S\s+\S|[\u2e80-\u9fff\uac00-\ud7af]{4}"  # more than one word


class Decision(NamedTuple):
    """What a save will do, and to which of the entries that are there."""

    action: Literal["created", "deduped", "updated", "conflicted", "thawed", "unclear"]
    existing: Sequence[
        Fact
    ] = ()  # the twin, the entry to rewrite, those contradicted, or those to choose from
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


def fact_text(text: str) -> str:
    """Return a fact's content as it is stored: on one line, unless it holds code. Raises InputError."""
    return tidy_content(text) if one_line(text, "fact") else ""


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


def decide(
    facts: Sequence[Fact], new: Fact, mode: Mode, target: Fact | None = None, by_model: bool = False
) -> Decision:
    """Decide what saving `new` among these facts does. Facts of different areas are not compared.

    `target` is the one entry that an update names by id. A frozen twin that is appended is `thawed`. An
    update is `unclear` if it might replace a fact that was not meant.
    """
    key = topic_key(new.topic)
    rivals = [x for x in facts if key and x.id and topic_key(x.topic) == key and areas_overlap(x, new)]
    active = [fact for fact in rivals if not fact.pending]
    new_key = fact_key(new.content)
    twins = sorted((x for x in rivals if fact_key(x.content) == new_key), key=lambda x: x.pending)
    if mode == "update" and target:
        elsewhere = _twin_under_any_topic([x for x in facts if x.id and x not in rivals], new)
        return _decide_update_of(target, new, active, [*twins, elsewhere] if elsewhere else twins, by_model)
    if mode == "update" and active:
        return _decide_update_among(active, new, twins, by_model)
    if mode == "update" and twins:
        return Decision("created", dropped=twins)
    if twins:
        return Decision("thawed" if mode == "append" and twins[0].pending else "deduped", twins[:1])
    if twin := _twin_under_any_topic(facts, new):
        return Decision("deduped", [twin])
    return Decision("conflicted", active) if active and mode == "new" else Decision("created")


def _decide_update_of(
    target: Fact, new: Fact, active: Sequence[Fact], twins: Sequence[Fact], by_model: bool
) -> Decision:
    """Decide on an update by id. A model's is unclear if its topic or area points at another fact.

    An entry that says the same as the new text is dropped: it was saved before the old one was noticed.
    """
    if target.content == new.content and topic_key(target.topic) == topic_key(new.topic):
        return Decision("deduped", [target])
    others = [fact for fact in active if fact not in twins]
    if by_model and (not areas_overlap(target, new) or (target.topic and others and target not in active)):
        return Decision("unclear", [target, *others])
    area = topic_key(target.area or new.area)
    repeats = [x for x in twins if x != target and (x.pending or topic_key(x.area) == area)]
    return Decision("updated", [target], repeats)


def _decide_update_among(
    active: Sequence[Fact], new: Fact, twins: Sequence[Fact], by_model: bool
) -> Decision:
    """Decide on an update with no id. Only a person's replaces several facts, and those of one area."""
    meant = [fact for fact in active if topic_key(fact.area) == topic_key(new.area)]
    if not meant or (by_model and not new.area):
        meant = list(active)
    if identical := [fact for fact in meant if fact.content == new.content]:
        return Decision("deduped", identical[:1])
    narrows = bool(new.area) and not meant[0].area
    if len({topic_key(fact.area) for fact in meant}) > 1 or (by_model and (len(meant) > 1 or narrows)):
        return Decision("unclear", meant)
    return Decision("updated", meant[:1], [*meant[1:], *(fact for fact in twins if fact.pending)])


def _twin_under_any_topic(facts: Sequence[Fact], new: Fact) -> Fact | None:
    """Return an entry in use with the same sentence. A bare value such as `8080` is no sentence."""
    if not re.search(_SENTENCE, new.content):
        return None
    letters, key = letters_of(new.content), fact_key(new.content)
    alike = (fact for fact in facts if letters_of(fact.content) == letters)  # far quicker than the key
    usable = (x for x in alike if not (x.pending or x.obsolete or x.under) and areas_overlap(x, new))
    return next((fact for fact in usable if fact_key(fact.content) == key), None)
