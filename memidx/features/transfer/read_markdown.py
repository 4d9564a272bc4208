"""One Markdown file as pieces: a note of Claude Code's or basic-memory's, a file of ours, or free prose."""

import re
from collections.abc import Iterator
from textwrap import wrap
from typing import Any

from memidx import limits
from memidx.core.document import Document
from memidx.core.fact import Fact
from memidx.core.html_comments import Comment, split_comments
from memidx.core.markdown import Heading, Outline, fenced_blocks, outline
from memidx.core.masking import MASK, holds_credential, mask_secrets
from memidx.core.pages import front_matter
from memidx.core.pages.front_matter import text_of
from memidx.core.pages.page import PAGE_KIND, Domain, parse_page
from memidx.errors import InputError
from memidx.features.transfer.pieces import (
    FoundFact,
    FoundPage,
    Piece,
    Placement,
    Source,
    left_out,
    topic_from,
)
from memidx.features.transfer.read_prose import read_prose
from memidx.features.transfer.rule_files import front_with_globs, globs_in
from memidx.texts import LANGUAGES, catalogue, t
from memidx.types import Scope

_SHORT_NOTE_CHARS = 500
_CLAUDE_DOMAINS: dict[str, Domain] = {
    "user": "persona",
    "feedback": "execution",
    "project": "knowledge",
    "reference": "knowledge",
}
_PERSONAL_TYPES = ("user", "feedback")
_COMMENT_TOPIC = "commented-out"
_DATE_KEY = r"(?i)\s*(?:date|created|(?:last[-_ ]?)?(?:modified|updated))(?:[-_]?at)?:"
_OBSERVATION = r"\[(?![ xX]\])[^\[\]]+\] \S"
_WIDE_SPACE_AFTER_MARKER = r"^(\s*+(?:#{1,6}|[-*+]|\d+\.))[\xa0\u3000]"  # pasted, or typed in Chinese
_SECRET_STAND_IN = "***"


def read_markdown(text: str, source: Source, name: str, scan: bool, is_listed: bool) -> list[Piece]:
    """Return the pieces in a Markdown file. `name` is the file's, without its ending.

    A file that `is_listed` in an index stays whole, so that the link has something to open.
    Raises InputError for a file with git's conflict markers.
    """
    path = source.path
    if scan and holds_credential(text):
        front, body = front_matter.split(text)
        text = "".join(_credentials_masked(front + body))
    front, body = front_matter.split(text)
    lines = ["\n"] * len(front) + [re.sub(_WIDE_SPACE_AFTER_MARKER, r"\1 ", line) for line in body]
    found = outline(lines)
    if found.unmerged:
        raise InputError(t("transfer.unmerged", path=path, line=found.unmerged[0][0] + 1))
    values = front_matter.parse(front) or {}
    if text_of(values.get("kind")) == PAGE_KIND:
        page, _ = parse_page(text, name, None, path)
        pieces: list[Piece] = [FoundPage(source, name, text, page.domain or "knowledge", native=True)]
    else:
        source = source._replace(day=_stated_day(front) or source.day)
        if name.lower().endswith(".local"):  # CLAUDE.local.md is kept out of git
            source = source._replace(scope="user")
        kind = _note_type(values, front, name, is_listed)
        is_basic_memory = "permalink" in values or text_of(values.get("type")) == "note"
        pieces = [] if kind or is_basic_memory else list(_take_native_entries(found, lines, source, name))
        lines, comments = split_comments(lines)
        shown = "".join(lines[len(front) :])
        if is_basic_memory:
            title = text_of(values.get("title")) or name
            pieces.append(
                FoundPage(source._replace(is_note=True), title, shown, aliases=(name,), front="".join(front))
            )
            pieces += _observations(outline(lines), source, title)
        elif kind:
            source = source._replace(scope="user") if kind in _PERSONAL_TYPES else source
            pieces.append(_note(values, front, shown, source._replace(is_note=True), name, kind))
        else:
            pieces += _prose_and_settings(lines, front, source, name)
        pieces += _switched_off(comments, pieces, source)
    return _without_secrets(pieces, front + body, source) if MASK in text else pieces


def with_scope_of_folder(pieces: list[Piece], memory_text: str) -> list[Piece]:
    """Give the pieces of a memory folder of ours its scope. `memory_text` is the folder's MEMORY.md's."""
    title = next((x.text for x in Document(memory_text).headings if x.level == 1), "")
    kind = _kind_of_file(title) if " — " not in title else None  # an export has a title for each scope
    scopes: dict[str | None, Scope] = {"user": "user", "project": "project"}
    return [
        piece
        if isinstance(piece, Placement) or piece.source.scope
        else piece._replace(source=piece.source._replace(scope=scopes.get(kind)))
        for piece in pieces
    ]


def _stated_day(front: list[str]) -> str | None:
    """Return the latest day on which the front matter says that the file was written."""
    days = (front_matter.day_in(line) for line in front if re.match(_DATE_KEY, line))
    return max(filter(None, days), default=None)


def _prose_and_settings(lines: list[str], front: list[str], source: Source, name: str) -> Iterator[Piece]:
    """Yield the pieces of free Markdown, each with the globs of its front matter, which is no fact itself."""
    globs = globs_in(front)
    if settings := "; ".join(filter(None, map(str.strip, front[1:-1]))):
        yield left_out(source, "skipped", t("transfer.front_matter", text=settings))
    for piece in read_prose(lines, source, name):
        if isinstance(piece, FoundFact):
            yield piece._replace(fact=piece.fact._replace(files=globs))
        elif isinstance(piece, FoundPage):
            yield piece._replace(front=front_with_globs(globs))
        else:
            yield piece


def _switched_off(comments: list[Comment], pieces: list[Piece], source: Source) -> list[Piece]:
    """Return each comment as an obsolete fact, unless the file also has the same words in force."""
    in_force = {piece.fact.content for piece in pieces if isinstance(piece, FoundFact)}
    section = t("transfer.comments")
    found: list[Piece] = []
    for line, comment in comments:
        text, at = " ".join(comment.split()), source._replace(line=line + 1)
        if text not in in_force:
            for part in wrap(text, limits.FACT_CHARS):
                found.append(
                    FoundFact(at, Fact(part, topic=_COMMENT_TOPIC, section=section, obsolete=True), True)
                )
    return found


def _observations(found: Outline, source: Source, title: str) -> Iterator[FoundFact]:
    """Yield basic-memory's `- [category] text #tag` lines, which are facts already."""
    for fact in found.facts:
        if re.match(_OBSERVATION, fact.content):
            observation = Fact(fact.content, topic=topic_from(title), section=title)
            yield FoundFact(source._replace(line=fact.start + 1), observation)


def _note_type(values: dict[str, Any], front: list[str], name: str, is_listed: bool) -> str | None:
    """Return the note's stated type, else, if it is listed or named and described, guess from its name.

    The type is read without the parser, because a description with a colon in it makes the YAML invalid.
    """
    stated = re.search(r"""(?im)^\s*type:\s*["']?(\w+)""", "".join(front))
    if stated and stated[1].lower() in _CLAUDE_DOMAINS:
        return stated[1].lower()
    if not is_listed and (globs_in(front) or not {"name", "description"} <= values.keys()):
        return None
    prefix = re.split("[-_]", name.lower())[0]
    return prefix if prefix in _CLAUDE_DOMAINS else "project"


def _note(values: dict[str, Any], front: list[str], body: str, source: Source, name: str, kind: str) -> Piece:
    """Return a note as one fact if it is short and plain, or else as a page."""
    fields = values or {key.lower(): value for key, _, value in (line.partition(":") for line in front)}
    title = text_of(fields.get("name")) or name
    text = f"{text_of(fields.get('description')) or ''}\n\n{body.strip()}".strip()
    has_layout = fenced_blocks(text.split("\n")) or re.search(r"(?m)^(?:#|\||    )", text)
    if front and len(text) <= _SHORT_NOTE_CHARS and not has_layout:
        topic = topic_from(name) or topic_from(title)
        named = text if topic_from(title) == topic and text else f"{title}: {text}"
        fact = Fact(named.replace("\n\n", " — ", 1), topic=topic)
        return FoundFact(source, fact, personal=kind in _PERSONAL_TYPES)
    return FoundPage(source, title, text, _CLAUDE_DOMAINS[kind], (name,), "".join(front) if values else "")


def _take_native_entries(found: Outline, lines: list[str], source: Source, name: str) -> Iterator[Piece]:
    """Yield the entries of a memidx file, and blank them in `lines` so that only the rest counts as prose."""
    if not any(map(_has_metadata, found.facts)):
        return
    kind, section = None, None
    starts = {heading.line for heading in found.headings}
    parts: list[Heading | Fact] = [*found.headings, *found.facts]
    for part in sorted(parts, key=lambda x: x.start if isinstance(x, Fact) else x.line):
        if isinstance(part, Fact):
            if kind or _has_metadata(part):
                archived = part.obsolete or name == "ARCHIVE" or kind == "archive"
                yield FoundFact(
                    source._replace(line=part.start + 1),
                    part._replace(section=section),
                    archived,
                    native=True,
                )
                lines[part.start : part.end] = ["\n"] * (part.end - part.start)
            continue
        section = part.text if part.level == 2 else None
        if part.level == 1 and (kind := _kind_of_file(part.text)) in ("project", "user"):
            project = part.text.partition(" — ")[2] or None
            source = source._replace(scope="user" if kind == "user" else None, project=project)
    for heading in found.headings:
        at = heading.line + 1
        is_title = heading.level == 1 and _kind_of_file(heading.text)
        while at < len(lines) and (not lines[at].strip() or (is_title and lines[at][0] == ">")):
            at += 1
        if is_title or at == len(lines) or at in starts:  # the note under the title is in every such file
            lines[heading.line : at] = ["\n"] * (at - heading.line)


def _has_metadata(fact: Fact) -> bool:
    return bool(fact.id or fact.topic or fact.pending)


def _kind_of_file(title: str) -> str | None:
    """Return `project`, `user` or `archive` if this is the title of such a memidx file, or else None."""
    kinds = ("project", "user", "archive")
    titles = {catalogue("files", language)[f"{kind}_title"]: kind for language in LANGUAGES for kind in kinds}
    return titles.get(title.partition(" — ")[0])


def _credentials_masked(lines: list[str]) -> Iterator[str]:
    """Yield the lines with credentials masked, one for one, so that each is reported where it stands.

    A private key spans many lines.
    """
    in_key = False
    for line in lines:
        opens, closes = (
            bool(re.search(f"{word} [A-Z0-9 ]{{0,24}}PRIVATE KEY", line)) for word in ("BEGIN", "END")
        )
        if holds_credential(line):
            yield mask_secrets(line)
        elif in_key and line.strip():
            is_material = closes or bool(
                re.fullmatch(r"""[\s>"']*+(?:[\w+/=\\]++|[\w-]++: .*)["'+, ]*\n""", line)
            )
            yield line[: len(line) - len(line.lstrip(" \t>"))] + MASK + "\n" if is_material else line
            in_key = is_material
        else:
            yield line
        in_key = (in_key or opens) and not closes


def _without_secrets(pieces: list[Piece], lines: list[str], source: Source) -> list[Piece]:
    """Reject each fact that holds a masked secret. A page or a heading only loses the secret."""
    masked = {at + 1 for at, line in enumerate(lines) if MASK in line}
    kept: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, FoundPage):
            title, content, front = (
                x.replace(MASK, _SECRET_STAND_IN) for x in (piece.title, piece.content, piece.front)
            )
            kept.append(piece._replace(title=title, content=content, front=front))
        elif isinstance(piece, Placement):
            kept.append(piece)
        elif MASK in piece.fact.content:
            masked.add(piece.source.line)
        else:
            section = piece.fact.section and piece.fact.section.replace(MASK, _SECRET_STAND_IN)
            kept.append(piece._replace(fact=piece.fact._replace(section=section)))
    fact_lines = {piece.source.line for piece in pieces if isinstance(piece, FoundFact)}
    firsts = [at for at in masked if at - 1 not in masked or at in fact_lines]
    return [*kept, *(left_out(source._replace(line=at), "rejected", t("transfer.secret")) for at in firsts)]
