"""The links from a folder's index to its notes, which must still lead somewhere after an import."""

import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from memidx.core.pages.titles import allowed_title
from memidx.features.transfer.pieces import FoundFact, FoundPage, Piece, Placement, left_out
from memidx.texts import t

_LINK = r"\[([^\[\]]*+)\]\(<?([^()<>#:]+?\.md)(?:#[^()]*+)?>?\)"


def linked_paths(text: str, path: str) -> list[str]:
    """Return the paths of the Markdown files that a text in the file at `path` links to."""
    return [_target(link, path) for link in re.finditer(_LINK, text)]


def with_links_followed(pieces: list[Piece]) -> Iterator[Piece]:
    """Yield the pieces with each fact's links to imported notes made into links to what those became.

    A line that only lists a short note is left out, as the note is a fact itself. A line about a personal
    note is personal too.
    """
    notes = {
        os.path.normpath(piece.source.path): piece
        for piece in pieces
        if not isinstance(piece, Placement) and piece.source.is_note
    }
    for piece in pieces:
        if notes and isinstance(piece, FoundFact) and not piece.native:
            yield _relinked_or_skipped(piece, notes)
        else:
            yield piece


def with_pages_renamed(found: FoundFact, titles: Mapping[str, str]) -> FoundFact:
    """Return the fact with its links following the pages that had to take another title."""
    content = re.sub(r"\[\[([^\[\]]++)\]\]", lambda x: f"[[{titles.get(x[1], x[1])}]]", found.fact.content)
    return found if found.native else found._replace(fact=found.fact._replace(content=content))


def _relinked_or_skipped(found: FoundFact, notes: Mapping[str, FoundFact | FoundPage]) -> Piece:
    """Rewrite a fact's note links, skip a mere index line, and give the user one about a personal note."""
    source, content = found.source, found.fact.content
    linked = [notes[path] for path in linked_paths(content, source.path) if path in notes]
    if not linked or found.fact.obsolete:
        return found
    if (
        len(linked) == 1
        and isinstance(linked[0], FoundFact)
        and re.match(_LINK, content)
        and not source.is_note
    ):
        return left_out(
            source, "skipped", t("transfer.index_line", name=os.path.basename(linked[0].source.path))
        )

    def rewritten(link: re.Match[str]) -> str:
        note = notes.get(_target(link, source.path))
        if note is None:
            return link[0]
        if isinstance(note, FoundFact):
            return link[1]
        title = allowed_title(note.title)
        return (
            f"[[{title}]]" if link[1].removesuffix(".md") in (title, note.title) else f"{link[1]} [[{title}]]"
        )

    is_personal = any(note.source.scope == "user" for note in linked)
    return found._replace(
        source=source._replace(scope="user") if is_personal else source,
        fact=found.fact._replace(content=re.sub(_LINK, rewritten, content)),
        personal=found.personal or is_personal,
        earlier=(content,),
    )


def _target(link: re.Match[str], path: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(path), unquote(link[2])))
