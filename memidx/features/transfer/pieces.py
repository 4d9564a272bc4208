"""The pieces that an import finds in a file, and the report of what became of each."""

import re
from typing import Literal, NamedTuple
from unicodedata import category, normalize

from memidx.core.fact import Fact
from memidx.core.pages.page import Domain
from memidx.types import Scope

LONG_CHARS = 1000  # more than this is a page's worth, not one fact
_TOPIC_CHARS = 40

Action = Literal["created", "conflicted", "archived", "page", "deduped", "skipped", "rejected"]


class Source(NamedTuple):
    """Where in the input a piece was found."""

    path: str
    line: int
    scope: Scope | None = None  # where the file says that it belongs
    project: str | None = None
    day: str | None = None  # when the file was last changed
    is_note: bool = False  # the piece stands for its whole file, so a link to that file means it


class FoundFact(NamedTuple):
    """A fact found in the input, and not yet stored."""

    source: Source
    fact: Fact
    archived: bool = False
    native: bool = False  # an entry of memidx's own, whose id, topic and date are meant as they are
    personal: bool = False  # a note about the person, or of a correction that they made
    earlier: tuple[str, ...] = ()  # its parts without their context, as an older import stored them


class FoundPage(NamedTuple):
    """A page found in the input, and not yet stored."""

    source: Source
    title: str
    content: str
    domain: Domain = "knowledge"
    aliases: tuple[str, ...] = ()
    front: str = ""  # its own front matter, which the page keeps
    native: bool = False  # `content` is the whole file of a concept page


class Placement(NamedTuple):
    """Where one part of the input went. `id` is the fact's id or the page's title; `reason` says why not."""

    path: str
    line: int
    action: Action
    scope: Scope | None = None
    id: str | None = None
    topic: str | None = None
    content: str | None = None
    reason: str | None = None


class Imported(NamedTuple):
    """What an import did, or with `dry_run` would do: `parts` in the input's order, `counts` by action."""

    dry_run: bool
    counts: dict[Action, int]
    parts: tuple[Placement, ...]
    message: str


Piece = FoundFact | FoundPage | Placement


def path_and_line(piece: Piece) -> tuple[str, int]:
    """Return the file and the line that a piece came from."""
    origin = piece if isinstance(piece, Placement) else piece.source
    return origin.path, origin.line


def left_out(source: Source, action: Literal["skipped", "rejected"], reason: str) -> Placement:
    """Return the report that a part of the input was not imported, and why."""
    return Placement(source.path, source.line, action, reason=reason)


def without_number(heading: str) -> str:
    """Return a heading without the number in front of it, such as `2.` or `1.4`."""
    return re.sub(r"^\W*\d{1,2}(?:\.\d{1,2})*[.)、]\s*(?!\d)|^\d(?:\.\d)+ ", "", heading)


def topic_from(name: str) -> str | None:
    """Make a kebab-case topic of a heading or name, without its number, emoji or remarks in brackets."""
    plain = without_number(normalize("NFKC", name[:500]))
    for text in (re.sub(r"\([^()]*\)", " ", plain), plain):
        kept = (
            x if category(x)[0] in "LMN" or x in "+#." else " " for x in text.lower().replace("\ufe0f", "")
        )
        topic = "-".join(filter(None, (word.strip(".").lstrip("+#") for word in "".join(kept).split())))
        if len(topic) > _TOPIC_CHARS:
            topic = topic[: _TOPIC_CHARS + 1].rpartition("-")[0] or topic[:_TOPIC_CHARS]
        if topic:
            return topic
    return None
