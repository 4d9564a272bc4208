"""Working out which pages an import adds. It never overwrites one."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256

from memidx import limits
from memidx.core.pages import front_matter
from memidx.core.pages.page import Revision, revised_text
from memidx.core.pages.titles import allowed_title, file_key, title_from
from memidx.errors import InputError, ReadError
from memidx.features.facts.admission import rejection_reason
from memidx.features.pages.page_folder import PageFolder
from memidx.features.transfer.pieces import FoundPage, Placement, left_out
from memidx.texts import t


def plan_pages(
    page_folder: PageFolder, pages: Sequence[FoundPage], day: str, scan: bool
) -> tuple[list[Placement], dict[str, str]]:
    """Return a report on each found page, and the text of each new one by its title. Nothing is written."""
    known, taken = _titles_by_fingerprint(page_folder), Counter(map(file_key, page_folder.paths))
    placements, texts = [], {}
    for page in pages:
        if refusal := _refusal(page, scan):
            placements.append(refusal)
            continue
        fingerprint = _fingerprint(
            page.content if page.native else " ".join(f"{page.title} {page.content}".split())
        )
        if fingerprint in known and (not page.native or known[fingerprint] in page_folder.paths):
            placements.append(
                Placement(
                    page.source.path,
                    page.source.line,
                    "deduped",
                    page_folder.folder.scope,
                    known[fingerprint],
                )
            )
            continue
        title = known[fingerprint] = _free_title(page.title, taken)
        texts[title] = (
            page.content if page.native else _page_text(page, title, page.source.day or day, fingerprint)
        )
        placements.append(
            Placement(page.source.path, page.source.line, "page", page_folder.folder.scope, title)
        )
    return placements, texts


def _refusal(page: FoundPage, scan: bool) -> Placement | None:
    """Return the report of why the page cannot be imported, or None if it can."""
    texts = (page.title, page.content, page.front, *page.aliases)
    try:
        limits.check("page", len(page.content), limits.PAGE_CHARS)
        "".join(texts).encode()
    except InputError as error:
        return left_out(page.source, "rejected", str(error))
    except UnicodeEncodeError:
        return left_out(page.source, "rejected", t("facts.not_unicode"))
    fault = rejection_reason(page.title + page.content, texts, scan)
    return fault and left_out(
        page.source, "skipped" if fault == "blank" else "rejected", t(f"transfer.{fault}")
    )


def _fingerprint(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


def _titles_by_fingerprint(page_folder: PageFolder) -> dict[str, str]:
    """Map the fingerprints of the stored pages to their titles.

    Each has that of its text, and those in its `source`, which outlast edits and renaming.
    """
    known: dict[str, str] = {}
    for title in page_folder.paths:
        with suppress(ReadError):
            text = page_folder.text(title) or ""
            sources = front_matter.texts_of(
                (front_matter.parse(front_matter.split(text)[0]) or {}).get("source")
            )
            known |= dict.fromkeys(
                [_fingerprint(text), *(source.rpartition(" ")[2] for source in sources)], title
            )
    return known


def _free_title(name: str, taken: Counter[str]) -> str:
    """Return an allowed title that is not taken, numbered if need be, and count it as taken."""
    title = allowed_title(name)
    key = file_key(title)
    while taken[file_key(title)]:
        taken[key] += 1
        title = f"{title_from(name)} ({taken[key]})"
    taken[file_key(title)] += 1
    return title


def _page_text(page: FoundPage, title: str, day: str, fingerprint: str) -> str:
    """Return the file of a new page, with the fingerprint in its `source` so that it is imported once."""
    aliases = [" ".join(name.split()) for name in (page.title, *page.aliases) if name.strip()]
    source = f"import/{' '.join(os.path.basename(page.source.path).split())} {fingerprint}"
    return revised_text(page.front, Revision(title, page.content, page.domain, day, aliases, source))
