"""One entry as a line of text: its content, and the comment that carries its metadata."""

import re
from collections.abc import Callable, Hashable
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple
from zlib import crc32

from memidx.core.code_lines import LINE_END, SPACE, TAB, with_real_layout, with_visible_layout
from memidx.core.masking import mask_secrets, mask_under_topic
from memidx.core.text import fact_key, normalized, topic_key

PENDING_MARKER = "[待裁决]"
NO_NUMBER = 1 << 39  # sorts after every id

# A value may follow its colon after a space, as people type it, unless it is itself a pair.
_PAIR = r"([\w-]+)[:：](\S+|\s+[^\s:：]+(?!\S))?|\S+"
_DATE = r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)"
# A saved line with words added at its end, where the cursor lands. In backticks it is only an example.
_TEXT_AFTER_COMMENT = (
    r"((?>(?:(?!<!--).)+))<!--( id:m[0-9]++ (?>[^<>]*?at:[0-9])[^<>]*?)-->(?!`)((?>(?:(?!<!--).)+))"
)
_RESTYLED_MARKER = r"[*_`\\]*+[\[［【]待裁决\\?[\]］】][*_`]*+ ?"
_ESCAPED_KEY = "esc"  # set to 1 when the content and the values are percent-escaped
_LINES_KEY = "lines"  # set to 1 when the content has several lines, written with signs for its layout
_SIGN_CODES = {LINE_END: "%E2%8F%8E", SPACE: "%E2%90%A3", TAB: "%E2%87%A5"}
_MOST_PARENT_CHARS = 400


class Fact(NamedTuple):
    """An entry of a memory file, and where it stands there.

    To add a field, declare it last, with a default, and give its key a row in `_COMMENT_KEYS`.
    """

    content: str
    id: str | None = None
    topic: str | None = None
    at: str | None = None
    section: str | None = None
    start: int = 0  # index of its first line
    end: int = 0  # index after its last line
    prefix: str = "- "  # what stands before its text: indentation and the list marker
    area: str | None = None
    pending: bool = False
    conflict_with: tuple[str, ...] = ()
    was_id: str | None = None
    obsolete: bool = False
    extra: str = ""  # the rest of its comment, kept through edits
    unmerged: bool = False  # between git conflict markers
    files: tuple[str, ...] = ()  # the paths or globs that it is about, from the project's root
    overflow: bool = False  # it is in the archive only because MEMORY.md was full
    was_under: str = ""  # the words of the parents that it was moved away from
    was_headings: tuple[str, ...] = ()  # the headings that it stood under before it was archived
    was_after: str | None = None  # and a checksum of the entry that it followed there
    parents: str = ""  # the words of the entries that it is nested under, or of the line that opens its list
    parent_line: int = -1  # where the entry that it is nested under starts
    alias: str | None = None  # set when its id or checksum is another entry's too
    found: tuple[str, ...] = ()  # codes of those of its names that the repository had when it was written
    unlike: tuple[str, ...] = ()  # codes of the pairs with similar facts that a person said are not the same

    @property
    def handle(self) -> str:
        """Return the name by which the entry is addressed: its id, or else a checksum of its text."""
        return self.id or self.alias or handle_of(self.topic, self.content)

    @property
    def own_handle(self) -> str:
        """Return a handle that no other entry of its file has, even if a merge left two with one id."""
        return self.alias or self.handle

    @property
    def is_overflow_in_use(self) -> bool:
        """Tell whether an entry of the archive still counts as one of MEMORY.md's."""
        return self.overflow and not self.obsolete

    @property
    def under(self) -> str:
        """Return the words without which the entry would be misread, such as "Never do these:"."""
        return " › ".join(filter(None, (self.parents, self.was_under)))

    @property
    def words_for_children(self) -> str:
        """Return the `parents` of an entry nested under this one. They hold no secret or frozen text."""
        own = PENDING_MARKER if self.pending else " ".join(mask_secrets(self.quoted).split())
        words = " › ".join(filter(None, (self.under, own)))
        half = _MOST_PARENT_CHARS // 2
        return words if len(words) <= _MOST_PARENT_CHARS else f"{words[:half]}…{words[-half:]}"

    @property
    def quoted(self) -> str:
        """Return the content for a message to quote, where the topic would no longer give a password away."""
        return mask_under_topic(self.topic, self.content)

    @property
    def meaning(self) -> Hashable:
        """Return all that the entry records, wherever it stands. It is equal only for an unedited entry."""
        return _meaning_of(self)

    @property
    def identity(self) -> tuple[str | None, str | None, str]:
        """Return the id, topic and content, which tell one entry in two files, whatever its flags."""
        return self.id, self.topic, self.content

    @property
    def dedupe_key(self) -> "DedupeKey":
        """Return what two entries share if they state one fact, whatever their ids and spelling."""
        return DedupeKey(topic_key(self.topic), fact_key(self.content))


class DedupeKey(NamedTuple):
    """A fact's topic and content, with differences of spelling taken out."""

    topic: str
    content: str


# A field that is in none of these lists is compared, merged, exported and imported like any other.
_LAYOUT_FIELDS = ("start", "end", "prefix", "unmerged", "parents", "parent_line", "alias")
_ID_AND_DATE_FIELDS = ("id", "at", "conflict_with", "was_id")

STORED_FIELDS = tuple(name for name in Fact._fields if name not in _LAYOUT_FIELDS)
_LINE_FIELDS = tuple(name for name in STORED_FIELDS if name != "section")
_FREE_FIELDS = tuple(name for name in _LINE_FIELDS if name not in _ID_AND_DATE_FIELDS)
_meaning_of: Callable[[Fact], Hashable] = attrgetter(*_LINE_FIELDS)
_DEFAULTS_AFTER_END = tuple(
    Fact._field_defaults[name] for name in Fact._fields[Fact._fields.index("end") + 1 :]
)


def plain_fact(content: str, entry_id: str, topic: str, at: str, section: str | None, line: int) -> Fact:
    """Return a one-line entry whose other fields have their defaults, faster than `Fact(...)` does."""
    # The fields that Fact declares first, in its order. Parsing a file spends much of its time here.
    leading = content, entry_id, topic, at, section, line, line + 1
    return tuple.__new__(Fact, leading + _DEFAULTS_AFTER_END)


def areas_overlap(one: Fact, other: Fact) -> bool:
    """Tell whether two facts concern one part of the project. A fact with no area concerns all of it."""
    return not (one.area and other.area) or topic_key(one.area) == topic_key(other.area)


def free_texts(fact: Fact) -> list[str]:
    """Return every text on the entry's line but its ids and date."""
    texts: list[str] = []
    for name in _FREE_FIELDS:
        value = getattr(fact, name)
        if isinstance(value, str):
            texts.append(value)
        elif isinstance(value, tuple):
            texts.extend(value)
    return texts


def with_free_texts_changed(fact: Fact, change: Callable[[str], str]) -> Fact:
    """Return the entry with `change` applied to every text on its line but its ids and date."""
    changed: dict[str, Any] = {}
    for name in _FREE_FIELDS:
        value = getattr(fact, name)
        if isinstance(value, str):
            changed[name] = change(value)
        elif isinstance(value, tuple):
            changed[name] = tuple(map(change, value))
    return fact._replace(**changed)


@lru_cache(maxsize=4096)
def handle_of(topic: str | None, content: str) -> str:
    """Return the name of an entry that has no id.

    It is made from masked text, since otherwise it would confirm a guessed secret.
    """
    text = mask_secrets(f"{topic or ''}\n{content}")
    return f"h{crc32(text.encode()):08x}"


@lru_cache(maxsize=4096)
def id_number(entry_id: str | None) -> int:
    """Return 7 for `m007`, and NO_NUMBER for no id or one of another shape."""
    if entry_id and entry_id[0] in "mM" and entry_id[1:].isdecimal() and len(entry_id) <= 12:
        return int(entry_id[1:])
    return NO_NUMBER


def format_id(number: int) -> str:
    """Return `m007` for 7."""
    return f"m{number:03}"


def split_comment(text: str) -> tuple[str, str]:
    """Return the text before the comment that ends it, and what that comment holds ("" if there is none)."""
    if text.endswith("-->"):
        before, opened, comment = text[:-3].rpartition("<!--")
        if opened and "-->" not in comment:
            return before.rstrip(), comment
    return text, ""


def has_id(text: str) -> bool:
    """Tell whether the text ends in a comment with an `id:` key."""
    comment = split_comment(text.rstrip())[1]
    return bool(comment and re.search(r"(?i)(?:^|\s)[iｉ][dｄ][:：]", comment))


def parse_fact(text: str) -> Fact:
    """Parse the text after a list marker into an entry."""
    content, comment = split_comment(" ".join(text.split()))
    if not comment and "<!-- id:" in content and (parts := re.fullmatch(_TEXT_AFTER_COMMENT, content)):
        content, comment = (parts[1].rstrip() + parts[3]).lstrip(), parts[2]
    pending = content.startswith(PENDING_MARKER)
    if pending:
        content = content.removeprefix(PENDING_MARKER).lstrip()
    if not comment:
        return Fact(content, pending=pending)
    values, extra = _parse_comment(comment)
    if "conflict-with" in values and not pending and (restyled := re.match(_RESTYLED_MARKER, content)):
        content, pending = content[restyled.end() :], True
    if values.pop(_LINES_KEY, None) == "1":
        content = with_real_layout(content)
    if values.pop(_ESCAPED_KEY, None) == "1":
        content = _unescape(content)
        values = {key: _unescape(value) for key, value in values.items()}
    fields: dict[str, Any] = {}
    for key, written in values.items():
        declared = _COMMENT_KEYS[key]
        value = declared.parse(written)
        if value is None:
            extra.append(f"{key}:{_escape_value(written)}")
        else:
            fields[declared.field] = value
    return Fact(content, pending=pending, extra=" ".join(extra), **fields)


def _parse_comment(comment: str) -> tuple[dict[str, str], list[str]]:
    """Return the values of the known keys, and the comment's other words."""
    values: dict[str, str] = {}
    extra = []
    for pair in re.finditer(_PAIR, comment):
        key = normalized("NFKC", pair[1] or "").lower()
        value = (pair[2] or "").strip()
        if (key not in _COMMENT_KEYS and key not in (_ESCAPED_KEY, _LINES_KEY)) or key in values:
            extra.append(pair[0])
        elif value not in ("", "null"):
            values[key] = value
    return values, extra


def _parse_id(value: str) -> str:
    """Return `m007` for `M007` or its full-width form, and an id of any other shape as it is."""
    plain = normalized("NFKC", value)
    return value if id_number(plain) == NO_NUMBER else plain.lower()


def _parse_ids(value: str) -> tuple[str, ...]:
    return tuple(_parse_id(part) for part in re.split("[,，]", value) if part)


def _parse_list(value: str) -> tuple[str, ...]:
    return tuple(part.replace("%2C", ",") for part in value.split(",") if part)


def _format_list(parts: tuple[str, ...]) -> str:
    return ",".join(part.replace(",", "%2C") for part in parts)


def _parse_flag(value: str) -> bool:
    return value.lower() not in ("0", "false", "no")


def _format_flag(is_set: bool) -> str:
    return "1" if is_set else "0"


def _parse_date(value: str) -> str | None:
    """Return a year-first date as YYYY-MM-DD, or else None: `01/02/2026` could be either of two days."""
    found = re.match(_DATE, value.replace("／", "/").replace("－", "-"))
    return found and f"{int(found[1]):04}-{int(found[2]):02}-{int(found[3]):02}"


class _CommentKey(NamedTuple):
    """How one key of an entry's comment maps to a field of `Fact`."""

    field: str
    parse: Callable[[str], object] = str  # gives None for a value that it cannot read, which stays in `extra`
    format: Callable[[Any], str] = str  # is not called for an empty or false value, which is left out


# In the order in which they are written.
_COMMENT_KEYS = {
    "id": _CommentKey("id", _parse_id),
    "topic": _CommentKey("topic"),
    "at": _CommentKey("at", _parse_date),
    "area": _CommentKey("area"),
    "files": _CommentKey("files", _parse_list, _format_list),
    "found": _CommentKey("found", _parse_list, _format_list),
    "unlike": _CommentKey("unlike", _parse_list, _format_list),
    "conflict-with": _CommentKey("conflict_with", _parse_ids, ",".join),
    "was-id": _CommentKey("was_id", _parse_id),
    "was-under": _CommentKey("was_under"),
    "was-headings": _CommentKey("was_headings", _parse_list, _format_list),
    "was-after": _CommentKey("was_after"),
    "obsolete": _CommentKey("obsolete", _parse_flag, _format_flag),
    "overflow": _CommentKey("overflow", _parse_flag, _format_flag),
}


def format_fact(fact: Fact) -> str:
    """Return the entry's line, escaped so that it is parsed back the same whatever it holds."""
    content = fact.content
    pairs = {}
    for key, declared in _COMMENT_KEYS.items():
        value = getattr(fact, declared.field)
        if value and (written := declared.format(value)):
            pairs[key] = written
    if _content_needs_escaping(content) or any(map(_value_needs_escaping, pairs.values())):
        content = _escape_content(content)
        pairs = {key: _escape_value(value) for key, value in pairs.items()} | {_ESCAPED_KEY: "1"}
    if "\n" in content:
        content, pairs[_LINES_KEY] = with_visible_layout(content), "1"
    words = [f"{key}:{value}" for key, value in pairs.items()]
    if fact.extra:
        words.append(fact.extra)
    marker = f"{PENDING_MARKER} " if fact.pending else ""
    comment = f" <!-- {' '.join(words)} -->" if words else ""
    return f"{fact.prefix}{marker}{content}{comment}"


def _content_needs_escaping(content: str) -> bool:
    if "\n" in content and any(sign in content for sign in _SIGN_CODES):
        return True
    return "<!--" in content or "-->" in content or content.startswith(PENDING_MARKER)


def _value_needs_escaping(value: str) -> bool:
    return " " in value or "<!--" in value or "-->" in value or value == "null"


def _escape_comments(text: str) -> str:
    return text.replace("%", "%25").replace("<!--", "%3C!--").replace("-->", "--%3E")


def _escape_content(content: str) -> str:
    escaped = _escape_comments(content)
    if "\n" in content:
        escaped = escaped.translate(str.maketrans(_SIGN_CODES))
    return "%5B" + escaped[1:] if escaped.startswith(PENDING_MARKER) else escaped


def _escape_value(value: str) -> str:
    return "%6Eull" if value == "null" else _escape_comments(value).replace(" ", "%20")


def _unescape(text: str) -> str:
    for sign, code in _SIGN_CODES.items():
        text = text.replace(code, sign)
    return re.sub("%(25|20|3C|3E|5B|6E)", lambda code: chr(int(code[1], 16)), text)
