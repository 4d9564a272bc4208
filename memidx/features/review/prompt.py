"""The request that hands a review to an agent."""

from memidx.context import Context
from memidx.core.rendering import Masker, cut
from memidx.features.facts.presenting import screened
from memidx.features.review.items import ReviewItem
from memidx.features.review.listing import review
from memidx.texts import t

_ITEMS_BYTES = 16_000
_FOR_AGENTS = ("outdated", "similar", "full")  # conflicts and lost changes are the person's to settle
_LEAST_ENTRIES = {"outdated": 1, "similar": 2}


def review_prompt(context: Context) -> str:
    """Return the request and the items, with only what a model may see, masked and cut."""
    model = context if context.actor.is_model else context.as_model()
    items = []
    for item in review(model, None):
        entries = tuple(screened(model, list(item.entries)))
        if item.kind in _FOR_AGENTS and len(entries) >= _LEAST_ENTRIES.get(item.kind, 0):
            items.append(item._replace(entries=entries))
    if not items:
        return t("review.prompt_nothing")
    masker = Masker(context.settings.sensitive_scan)
    body = cut("\n\n".join(_item_text(item, masker) for item in items), _ITEMS_BYTES, "reading.cut_plain")
    return "\n".join([t("review.prompt"), "", "<memory>", body, *masker.notes(), "</memory>"])


def _item_text(item: ReviewItem, masker: Masker) -> str:
    lines = [f"{item.kind} (scope: {item.scope}) - {masker(item.reason)}"]
    for entry in item.entries:
        labels = ", ".join(masker(label) for label in (entry.topic, entry.at, *entry.files) if label)
        lines.append(
            f"- [{masker(entry.handle)}] ({labels}) {masker.under_topic(entry.topic, entry.content)}"
        )
    return "\n".join(lines)
