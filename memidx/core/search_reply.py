"""A model's reply to a search: as many whole hits as fit, with passages under their conversation."""

from collections.abc import Sequence

from memidx.core.journal.display import local_time
from memidx.core.masking import MASK
from memidx.core.rendering import Masker, cut, fact_line, in_memory_tag
from memidx.core.sizes import size, within
from memidx.texts import t
from memidx.types import Hit

REPLY_BYTES = 8000

_WHOLE_FACT_CHARS = 1000  # a longer fact would crowd out the other hits
_LINE_BYTES = 3500
_NOTES_BYTES = 1500
_NAMED_CONVERSATIONS = 5
_LEAD_BYTES = 150  # for a conversation's heading and the start of its best passage


def render_search(hits: Sequence[Hit], notes: Sequence[str], with_project: bool, scan: bool) -> str:
    """Return the reply to a search, with the notes after it, in at most `REPLY_BYTES`."""
    masker = Masker(scan)
    notes = [cut("\n".join(map(masker, notes)), _NOTES_BYTES, "reading.cut_plain")] if notes else []
    if any(hit.kind == "page" for hit in hits):
        notes.insert(0, t("reading.whole_pages"))
    if any(hit.session for hit in hits):
        notes.insert(0, t("recall.openable"))
    last_notes = [t("recall.more_hits", count=len(hits)), t("reading.masked", count=REPLY_BYTES)]
    room = REPLY_BYTES - size(in_memory_tag([*notes, *last_notes], Masker(scan)))
    groups: dict[str, list[str]] = {"": []}  # by heading; facts and pages come first, and have none
    # The best few conversations are at least named, even if the first one's passages could fill the reply.
    unnamed = list(dict.fromkeys(hit.session for hit in hits if hit.session))[:_NAMED_CONVERSATIONS]
    said, left_out = set(), 0
    for hit in hits:
        if hit.kind == "turn" and hit.score and hit.snippet in said:  # as a prompt that is often pasted
            continue
        is_due = hit.session in unnamed
        if is_due:
            unnamed.remove(hit.session or "")
        own = Masker(scan)
        heading = _heading(hit, own)
        line = cut(_line(hit, own, with_project), _LINE_BYTES, "reading.cut_plain")
        heading_size = 0 if heading in groups else size(heading) + 1
        free = room - _LEAD_BYTES * len(unnamed) - heading_size - 1
        if left_out or size(line) > free:
            left_out += 1
            if not is_due or free < _LEAD_BYTES // 4:
                continue
            line = within(line, free)
        room -= heading_size + size(line) + 1
        groups.setdefault(heading, []).append(line)
        masker.places += own.places
        said.add(hit.snippet)
    if left_out:
        notes.insert(0, t("recall.more_hits", count=left_out))
    lines = [line for heading, group in groups.items() for line in (heading, *group) if line]
    return in_memory_tag([*(lines or [t("reading.no_match")]), *notes], masker)


def _heading(hit: Hit, masker: Masker) -> str:
    """Return the line that names a passage's conversation and day; nothing for a fact or a page."""
    if hit.kind != "turn":
        return ""
    name = " ".join(filter(None, (t("reading.turn"), masker(hit.session or ""))))
    return f"[{name}] ({local_time(hit.at, '%Y-%m-%d')})"


def _line(hit: Hit, masker: Masker, with_project: bool) -> str:
    """Return a hit's line: a short fact whole, and anything else as its snippet."""
    is_fact = hit.kind in ("fact", "archived")
    if is_fact and len(hit.content) <= _WHOLE_FACT_CHARS:
        return fact_line(hit, masker, with_project or hit.scope == "user")
    snippet = hit.snippet or ""
    masker.places += snippet.count(MASK)  # it was cut from masked text
    if is_fact:
        return fact_line(
            hit._replace(id=hit.handle, content=snippet), masker, with_project or hit.scope == "user"
        )
    if hit.kind == "turn":
        return f"- {t('recall.line', line=hit.line)}: {masker(snippet)}"
    if hit.kind == "note":
        about = ", ".join(masker(label) for label in (hit.topic, hit.at, hit.path) if label)
        text = " ".join(hit.content.split()) if len(hit.content) <= _WHOLE_FACT_CHARS else snippet
        return f"- [{t('notes.label', host=hit.section)}] ({about}) {masker(text)}"
    labels = (hit.topic, hit.at, with_project and (hit.project or t("reading.user")))
    described = ", ".join(masker(label) for label in labels if label)
    return f"- [{t('reading.page')}] ({described}) {masker(snippet)}"
