"""One Markdown file as pieces: a note of Claude Code's or basic-memory's, a file of ours, or free prose."""

import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from memidx.core.document import Document
from memidx.core.fact import Fact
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
from memidx.texts import LANGUAGES, catalogue, t
from memidx.types import Scope

_SHORT_NOTE_CHARS = 500
_CLAUDE_DOMAINS: dict[str | None, Domain] = {
    "user": "persona",
    "feedback": "execution",
    "project": "knowledge",
    "reference": "knowledge",
}
_OBSERVATION = r"\[(?![ xX]\])[^\[\]]+\] \S"
_WIDE_SPACE_AFTER_MARKER = r"^(\s*+(?:#{1,6}|[-*+]|\d+\.))[\xa0\u3000]"  # pasted, or typed in Chinese
_SECRET_STAND_IN = "***"


def read_markdown(text: str, path: str, name: str, scan: bool) -> list[Piece]:
    """Return the pieces in a Markdown file. `name` is the file's, without its ending.

    Raises InputError for a file with git's conflict markers.
    """
    source = Source(path, 1)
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
    elif "permalink" in values or text_of(values.get("type")) == "note":
        title = text_of(values.get("title")) or name
        pieces = [FoundPage(source, title, "".join(body), aliases=(name,), front="".join(front))]
        pieces += _observations(found, source, title)
    elif domain := _claude_domain(values, front):
        pieces = [_claude_note(values, front, "".join(body), source, name, domain)]
    else:
        pieces = list(_take_native_entries(found, lines, source, name))
        pieces += read_prose(lines, source, name)
        if settings := "; ".join(filter(None, map(str.strip, front[1:-1]))):
            pieces.append(FoundFact(source, Fact(settings, topic=topic_from(name))))
    return _without_secrets(pieces, front + body, source) if MASK in text else pieces


def with_scopes_of_folder(pieces: list[Piece], memory_text: str) -> list[Piece]:
    """Give the pieces the scopes that their folder as a whole implies. `memory_text` is its MEMORY.md's."""
    title = next((x.text for x in Document(memory_text).headings if x.level == 1), "")
    kind = _kind_of_file(title) if " — " not in title else None  # an export has a title for each scope
    scopes: dict[str | None, Scope] = {"user": "user", "project": "project"}
    own = scopes.get(kind)
    placed = [piece for piece in pieces if not isinstance(piece, Placement)]
    personal = {os.path.basename(x.source.path) for x in placed if x.source.scope == "user"}

    def scoped(piece: FoundFact | FoundPage) -> FoundFact | FoundPage:
        # Claude Code's index repeats each note's gist beside a link to it.
        links = (
            re.findall(r"\]\((?:\./)?([^()]++)\)", piece.fact.content) if isinstance(piece, FoundFact) else ()
        )
        scope = piece.source.scope or ("user" if personal.intersection(map(unquote, links)) else own)
        return piece._replace(source=piece.source._replace(scope=scope))

    return [piece if isinstance(piece, Placement) else scoped(piece) for piece in pieces]


def _observations(found: Outline, source: Source, title: str) -> Iterator[FoundFact]:
    """Yield basic-memory's `- [category] text #tag` lines, which are facts already."""
    for fact in found.facts:
        if re.match(_OBSERVATION, fact.content):
            observation = Fact(fact.content, topic=topic_from(title), section=title)
            yield FoundFact(source._replace(line=fact.start + 1), observation)


def _claude_domain(values: dict[str, Any], front: list[str]) -> Domain | None:
    """Return the domain of a note of Claude Code's, or None if the file is no such note.

    The type is read without the parser, because a description with a colon in it makes the YAML invalid.
    """
    kind = re.search(r"""(?im)^\s*type:\s*["']?(\w+)""", "".join(front))
    has_name = any(line.lower().startswith("name:") for line in front)
    fallback: Domain | None = "knowledge" if "name" in values and "description" in values else None
    return _CLAUDE_DOMAINS.get(kind and kind[1].lower(), fallback) if has_name else None


def _claude_note(
    values: dict[str, Any], front: list[str], body: str, source: Source, name: str, domain: Domain
) -> Piece:
    """Return a note of Claude Code's as one fact if it is short and plain, or else as a page."""
    fields = values or {key.lower(): value for key, _, value in (line.partition(":") for line in front)}
    title = text_of(fields.get("name")) or name
    text = f"{text_of(fields.get('description')) or ''}\n\n{body.strip()}".strip()
    source = source._replace(scope="user" if domain == "persona" else None)
    has_layout = fenced_blocks(text.split("\n")) or re.search(r"(?m)^(?:#|\||    )", text)
    if len(text) <= _SHORT_NOTE_CHARS and not has_layout:
        topic = topic_from(name) or topic_from(title)
        named = text if topic_from(title) == topic and text else f"{title}: {text}"
        return FoundFact(source, Fact(named.replace("\n\n", " — ", 1), topic=topic))
    return FoundPage(source, title, text, domain, (name,), "".join(front) if values else "")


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
