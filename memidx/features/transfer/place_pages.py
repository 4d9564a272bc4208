"""Working out which pages an import adds. It never overwrites one."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256

from memidx import limits
from memidx.core.pages import front_matter
from memidx.core.pages.page import Revision, revised
from memidx.core.pages.titles import file_key, title_fault, title_from
from memidx.errors import InputError, ReadError
from memidx.features.facts.admission import rejection_reason
from memidx.features.pages.page_folder import PageFolder
from memidx.features.transfer.pieces import FoundPage, Placement, left_out
from memidx.texts import t


def plan_pages(
    shelf: PageFolder, notes: Sequence[FoundPage], day: str, scan: bool
) -> tuple[list[Placement], dict[str, str]]:
    """Where each note goes, and the text of each new page by its title."""
    known, taken = _known(shelf), Counter(map(file_key, shelf.paths))
    placements, texts = [], {}
    for note in notes:
        if refusal := _refusal(note, scan):
            placements.append(refusal)
            continue
        mark = _mark(note.content if note.filed else " ".join(f"{note.title} {note.content}".split()))
        if mark in known and (not note.filed or known[mark] in shelf.paths):
            placements.append(Placement(*note.source[:2], "deduped", shelf.folder.scope, known[mark]))
            continue
        title = known[mark] = _free_title(note.title, taken)
        texts[title] = note.content if note.filed else _page_text(note, title, day, mark)
        placements.append(Placement(*note.source[:2], "page", shelf.folder.scope, title))
    return placements, texts


def _refusal(note: FoundPage, scan: bool) -> Placement | None:
    texts = (note.title, note.content, note.front, *note.aliases)
    try:
        limits.check("page", len(note.content), limits.PAGE_CHARS)
        "".join(texts).encode()
    except InputError as error:
        return left_out(note.source, "rejected", str(error))
    except UnicodeEncodeError:
        return left_out(note.source, "rejected", t("facts.not_unicode"))
    fault = rejection_reason(note.title + note.content, texts, scan)
    return fault and left_out(
        note.source, "skipped" if fault == "blank" else "rejected", t(f"transfer.{fault}")
    )


def _mark(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


def _known(shelf: PageFolder) -> dict[str, str]:
    """Titles by the mark of their text, and by that in their `source`, which outlasts edits and renaming."""
    known: dict[str, str] = {}
    for title in shelf.paths:
        with suppress(ReadError):
            text = shelf.text(title) or ""
            sources = front_matter.texts_of(
                (front_matter.parse(front_matter.split(text)[0]) or {}).get("source")
            )
            known |= dict.fromkeys([_mark(text), *(source.rpartition(" ")[2] for source in sources)], title)
    return known


def _free_title(name: str, taken: Counter[str]) -> str:
    title = name if not title_fault(name) else title_from(name)
    key = file_key(title)
    while taken[file_key(title)]:
        taken[key] += 1
        title = f"{title_from(name)} ({taken[key]})"
    taken[file_key(title)] += 1
    return title


def _page_text(note: FoundPage, title: str, day: str, mark: str) -> str:
    aliases = [" ".join(name.split()) for name in (note.title, *note.aliases) if name.strip()]
    source = f"import/{' '.join(os.path.basename(note.source.path).split())} {mark}"
    return revised(note.front, Revision(title, note.content, note.domain, day, aliases, source))
