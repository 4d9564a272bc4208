"""A concept page's text: reading it, and replacing the part that memidx wrote while keeping the rest."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple, get_args
from zlib import crc32

from memidx.core.markdown import fenced_blocks, outline
from memidx.core.pages import front_matter
from memidx.core.pages.front_matter import day_in, text_of, texts_of
from memidx.core.pages.titles import links_in
from memidx.core.text import normalize_text, with_bom_of, without_bom
from memidx.errors import WriteError
from memidx.texts import LANGUAGES, catalogue, t
from memidx.types import Scope

Domain = Literal["persona", "execution", "knowledge"]
DOMAINS: tuple[Domain, ...] = get_args(Domain)
PAGE_KIND = "memory-concept"

# Ends what was saved, with a short checksum of each line: any other line there was typed by a person.
SAVED_MARK = r"<!-- memidx:saved ([A-Za-z0-9+/]*) -->\s*"
_TABLE_OR_LINE = r"(?m)(?:^ *+\|.*\n?)+|.*\n|.+"
CHECKSUM_CHARS = 4
_MOST_SOURCES = 20


class Page(NamedTuple):
    """A concept page. `content` is its text without the front matter, the title and empty sections."""

    title: str
    domain: Domain | None
    aliases: tuple[str, ...]
    content: str
    status: str | None
    created: str | None
    updated: str | None
    links: tuple[str, ...]
    backlinks: tuple[str, ...]
    scope: Scope
    project: str | None
    path: str


class Revision(NamedTuple):
    """What one save brings to a page."""

    title: str
    content: str
    domain: Domain
    day: str
    aliases: Sequence[str] = ()
    source: str | None = None


class _Body(NamedTuple):
    """A page's lines, split around the core content, which is the part that a save replaces."""

    head: list[str]  # up to and including the heading of the core content
    core: list[str]
    checksums: set[str] | None  # None if the older plugin or a person wrote the page
    tail: list[str]


def parse_page(text: str, title: str, project: str | None, path: str) -> tuple[Page, bool]:
    """Return the page, and whether its front matter is valid. If it is not, it counts as content."""
    front, lines = front_matter.split(text)
    parsed = front_matter.parse(front)
    values = parsed or {}
    head, core, _, tail = _split_body(lines, title)
    sources = texts_of(values.get("source"))
    parts = [*_without_own_headings(head, title), "".join(core), *_filled_sections(tail, sources)]
    if parsed is None:
        parts.insert(0, "".join(front[1:-1]))
    content = _joined(parts)
    names = [*texts_of(values.get("title")), *_aliases(values)]
    tags = [tag.lower() for tag in _tags(values)]
    page = Page(
        title=title,
        domain=next((domain for domain in DOMAINS if domain in tags), None),
        aliases=tuple(name for name in dict.fromkeys(names) if name != title),
        content=content,
        status=text_of(values.get("status")),
        created=day_in(text_of(values.get("created"))),
        updated=day_in(text_of(values.get("updated"))),
        links=tuple(links_in(content)),
        backlinks=(),
        scope="project" if project else "user",
        project=project,
        path=path,
    )
    return page, parsed is not None


def revised_text(old: str, new: Revision) -> str:
    """Return the page's text after a save, or `old` itself if that changes nothing.

    The front matter of `old` must be valid. Raises WriteError if it is laid out so that no key can be set
    on its own, as in `{a: b}`.
    """
    front, lines = front_matter.split(old)
    values = front_matter.parse(front) or {}
    sources = texts_of(values.get("source"))
    body = _revised_body(lines, new, sources)
    aliases = _aliases(values)
    tags = [tag for tag in _tags(values) if tag.lower() not in DOMAINS]
    wanted: dict[str, str | Sequence[str]] = {
        "title": text_of(values.get("title")) or new.title,
        "aliases": list(dict.fromkeys([*(aliases or [new.title]), *new.aliases])),
        "kind": text_of(values.get("kind")) or PAGE_KIND,
        "source": list(dict.fromkeys([*sources, *filter(None, [new.source])]))[
            : max(len(sources), _MOST_SOURCES)
        ],
        "created": text_of(values.get("created")) or new.day,
        "updated": new.day,
        "tags": [new.domain, *tags],
        "links": [*links_in(body), *(link for link in texts_of(values.get("links")) if "://" in link)],
        "status": text_of(values.get("status")) or "draft",
    }
    changes = {
        key: value
        for key, value in wanted.items()
        if key not in values or set(texts_of(values[key])) != set(texts_of(value))
    }
    if body == "".join(lines) and changes.keys() <= {"updated", "source"}:
        return old
    front = front_matter.with_values(front, changes)
    if not (front_matter.parse(front) or {}).keys() >= wanted.keys():
        raise WriteError(t("pages.unsafe_edit", title=new.title))
    return _in_style_of(old, "".join(front) + body)


def edited_text(old: str, title: str, content: str, day: str) -> str:
    """Return the page's text with `content` in place of all that `parse_page` shows, or `old` if it is that.

    New lines count as typed by hand, so the next save keeps them. The front matter must be valid.
    """
    content = _as_content(content, title)
    if content == parse_page(old, title, None, "")[0].content:
        return old
    front, lines = front_matter.split(old)
    head, core, checksums, _ = _split_body(lines, title)
    parts = [*(line for line in head if _is_title(line, title)), content]
    if core or checksums is not None:
        was_saved = set(map(_checksum, core)) if checksums is None else checksums
        kept = (_checksum(line) for line in content.split("\n") if line.strip())
        parts.insert(-1, f"## {t('pages.core')}")
        parts.append(_saved_mark(checksum for checksum in kept if checksum in was_saved))
    if "updated" in (front_matter.parse(front) or {}):
        dated = front_matter.with_values(front, {"updated": day})
        front = front if front_matter.parse(dated) is None else dated
    return _in_style_of(old, _joined(["".join(front), *parts]) + "\n")


def index_text(pages: Iterable[Page]) -> str:
    """Return the text of `_index.md`, a table of the pages."""
    rows = ((f"[[{x.title}]]", x.domain, x.status, x.updated) for x in pages)
    lines = (" | ".join((cell or "-").replace("|", "\\|") for cell in row) for row in rows)
    return t("pages.index_head") + "".join(f"| {line} |\n" for line in lines)


def _in_style_of(old: str, text: str) -> str:
    """Return the text with the old one's line ends and byte order mark."""
    return with_bom_of(old, text.replace("\n", "\r\n") if "\r\n" in old else text)


def _as_content(text: str, title: str) -> str:
    """Return a caller's text with LF line ends, and without the headings that the page has anyway."""
    lines = re.sub(r"\r\n?", "\n", without_bom(text)).split("\n")
    return _joined(_without_own_headings([f"{line}\n" for line in lines], title))


def _saved_mark(checksums: Iterable[str]) -> str:
    return f"<!-- memidx:saved {''.join(checksums)} -->"


def _aliases(values: dict[str, Any]) -> list[str]:
    return texts_of(values.get("aliases") or values.get("alias"))


def _tags(values: dict[str, Any]) -> list[str]:
    tags = values.get("tags")
    return texts_of(re.split("[,，]", tags) if isinstance(tags, str) else tags)


def _revised_body(lines: list[str], new: Revision, sources: list[str]) -> str:
    """Return the body with the new content in place of what was saved before. Typed text stays."""
    head, core, checksums, tail = _split_body(lines, new.title)
    if not "".join(lines).strip():
        head = ["\n", f"# {new.title}\n"]
        tail = [f"## {t('pages.sources')}\n", "\n", f"## {t('pages.related')}\n"]
    content = _as_content(new.content, new.title)
    # A caller that read the page sends back the person's parts too, and they are already there.
    for kept in (*_without_own_headings(head, new.title), *_filled_sections(tail, sources)):
        content = _joined(f"\n\n{content}\n\n".split(f"\n\n{_joined([kept])}\n\n", 1))
    saved = {_checksum(line): None for line in content.split("\n") if line.strip()}
    known = saved.keys() | (checksums or ())
    typed = "" if checksums is None else _typed_by_hand(core, known)
    has_heading = bool(head) and _is_heading(head[-1], "core")
    parts = [
        "".join(head),
        "" if has_heading else f"## {t('pages.core')}",
        content,
        _saved_mark(saved),
        re.sub(r"\n{3,}", "\n\n", typed),
        "".join(tail),
    ]
    return f"\n{_joined(parts)}\n"


def _typed_by_hand(core: list[str], known: set[str]) -> str:
    """Return what a person typed in the core: blank lines, and each unit with an unknown checksum."""

    def is_saved(unit: str) -> bool:
        checksums = {_checksum(line) for line in unit.split("\n") if line.strip()}
        return bool(checksums) and checksums <= known

    return "".join(unit for unit in _units(core) if not is_saved(unit))


def _units(lines: list[str]) -> Iterator[str]:
    """Yield the text line by line, but fenced code and tables whole.

    A typed block shares its fences or its rule with a saved one, and must not lose them.
    """
    done = 0
    for block in fenced_blocks(lines):
        yield from re.findall(_TABLE_OR_LINE, "".join(lines[done : block.start]))
        yield "".join(lines[block.start : block.stop])
        done = block.stop
    yield from re.findall(_TABLE_OR_LINE, "".join(lines[done:]))


def _split_body(lines: list[str], title: str) -> _Body:
    """Find the core content by the mark that a save leaves, or else by its heading."""
    marks = [at for at, line in enumerate(lines) if line[0] == "<" and re.fullmatch(SAVED_MARK, line)]
    before = lines[: marks[-1]] if marks else lines
    headings = [heading.line for heading in outline(before).headings]
    start = next((at + 1 for at in headings if _is_heading(lines[at], "core")), None)
    first = next((at for at, line in enumerate(lines) if line.strip()), 0)
    after_title = first + 1 if lines and _is_title(lines[first], title) else 0
    if marks:
        checksums = set(re.findall("." * CHECKSUM_CHARS, lines[marks[-1]].split()[2]))
        start = start or after_title
        return _Body(lines[:start], before[start:], checksums, lines[marks[-1] + 1 :])
    if start is None:  # all of it is a person's
        return _Body(lines[:after_title], [], None, lines[after_title:])
    end = next((at for at in headings if at >= start), len(lines))
    return _Body(lines[:start], lines[start:end], None, lines[end:])


def _without_own_headings(lines: list[str], title: str) -> list[str]:
    """Join the lines, less the title and a core heading at either end. No text gives an empty list."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    if filled and _is_title(lines[filled[0]], title):
        del filled[0]
    for end in (0, -1):
        if filled and _is_heading(lines[filled[end]], "core"):
            del filled[end]
    return ["".join(lines[filled[0] : filled[-1] + 1])] if filled else []


def _filled_sections(tail: list[str], sources: list[str]) -> list[str]:
    """Return the sections after the core, less the two standard ones if they are as a save left them."""
    starts = [0, *(heading.line for heading in outline(tail).headings), len(tail)]
    boilerplate = {"", "-", *sources}
    return [
        text
        for start, end in pairwise(starts)
        if (text := "".join(tail[start:end])).strip()
        and not (
            _is_heading(tail[start], "sources", "related")
            and boilerplate.issuperset(map(str.strip, tail[start + 1 : end]))
        )
    ]


def _is_title(line: str, title: str) -> bool:
    return normalize_text(line) == normalize_text(f"# {title}")


def _is_heading(line: str, *keys: str) -> bool:
    """Tell whether the line is the heading of one of these standard sections, in any language."""
    names = (catalogue("pages", language)[key] for language in LANGUAGES for key in keys)
    return line.startswith("##") and any(
        normalize_text(line) == normalize_text(f"## {name}") for name in names
    )


def _checksum(line: str) -> str:
    """Return a short checksum that ignores white space, so that tidying a line is not typing it."""
    return b64encode(crc32("".join(line.split()).encode()).to_bytes(4))[:CHECKSUM_CHARS].decode()


def _joined(parts: Iterable[str]) -> str:
    """Join the parts that have text, with a blank line between them."""
    return "\n\n".join(part.rstrip().lstrip("\n") for part in parts if part.strip())
