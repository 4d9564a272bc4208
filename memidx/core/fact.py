"""One entry as a line of text: its content, and the comment that carries its metadata."""

import re
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from memidx.core.masking import mask_secrets
from memidx.core.text import normalized

PENDING_MARKER = "[待裁决]"
NO_NUMBER = 1 << 39  # sorts after every id

# A value may follow its colon after a space, as people type it, unless it is itself a pair.
_PAIR = r"([\w-]+)[:：](\S+|\s+[^\s:：]+(?!\S))?|\S+"
_DATE = r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)"
# A saved line with words added at its end, where the cursor lands. In backticks it is only an example.
_TYPED_ON = r"((?:(?!<!--).)++)<!--( id:m[0-9]++ (?>[^<>]*?at:[0-9])[^<>]*?)-->(?!`)((?:(?!<!--).)++)"
_RESTYLED_MARKER = r"[*_`\\]*+[\[［【]待裁决\\?[\]］】][*_`]*+ ?"
_KEYS = ("id", "topic", "at", "area", "conflict-with", "was-id", "obsolete", "esc")


class Fact(NamedTuple):
    """An entry, with the place that it has in its file."""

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

    @property
    def handle(self) -> str:
        return self.id or handle_of(self.topic, self.content)


def handle_of(topic: str | None, content: str) -> str:
    """What names an entry that has no id. Made from unmasked text, it would confirm a guessed secret."""
    text = mask_secrets(f"{topic or ''}\n{content}")
    return f"h{crc32(text.encode()):08x}"


@lru_cache(maxsize=4096)
def id_number(entry_id: str | None) -> int:
    """7 for `m007`; NO_NUMBER for no id, or one of another shape."""
    if entry_id and entry_id[0] in "mM" and entry_id[1:].isdecimal() and len(entry_id) <= 12:
        return int(entry_id[1:])
    return NO_NUMBER


def format_id(number: int) -> str:
    return f"m{number:03}"


def split_comment(text: str) -> tuple[str, str]:
    """The text before the comment that ends it, and what that comment holds."""
    if text.endswith("-->"):
        before, opened, comment = text[:-3].rpartition("<!--")
        if opened and "-->" not in comment:
            return before.rstrip(), comment
    return text, ""


def has_id(text: str) -> bool:
    """Whether the text ends in a comment with an `id:` key."""
    comment = split_comment(text.rstrip())[1]
    return bool(comment and re.search(r"(?i)(?:^|\s)[iｉ][dｄ][:：]", comment))


def parse_fact(text: str) -> Fact:
    """An entry from the text after its list marker."""
    content, comment = split_comment(" ".join(text.split()))
    if not comment and "<!-- id:" in content and (typed_on := re.fullmatch(_TYPED_ON, content)):
        content, comment = (typed_on[1].rstrip() + typed_on[3]).lstrip(), typed_on[2]
    pending = content.startswith(PENDING_MARKER)
    if pending:
        content = content.removeprefix(PENDING_MARKER).lstrip()
    if not comment:
        return Fact(content, pending=pending)
    values, extra = _parse_comment(comment)
    if "conflict-with" in values and not pending and (restyled := re.match(_RESTYLED_MARKER, content)):
        content, pending = content[restyled.end() :], True
    if values.get("esc") == "1":
        content = _unescape(content)
        values = {key: _unescape(value) for key, value in values.items()}
    at = _parse_date(values.get("at", ""))
    if "at" in values and at is None:
        extra.append(f"at:{_escape_value(values['at'])}")
    return Fact(
        content,
        id=_parse_id(values.get("id")),
        topic=values.get("topic"),
        at=at,
        area=values.get("area"),
        pending=pending,
        conflict_with=tuple(filter(None, map(_parse_id, re.split("[,，]", values.get("conflict-with", ""))))),
        was_id=_parse_id(values.get("was-id")),
        obsolete=values.get("obsolete", "0").lower() not in ("0", "false", "no"),
        extra=" ".join(extra),
    )


def _parse_comment(comment: str) -> tuple[dict[str, str], list[str]]:
    values: dict[str, str] = {}
    extra = []
    for pair in re.finditer(_PAIR, comment):
        key = normalized("NFKC", pair[1] or "").lower()
        value = (pair[2] or "").strip()
        if key not in _KEYS or key in values:
            extra.append(pair[0])
        elif value not in ("", "null"):
            values[key] = value
    return values, extra


def _parse_id(value: str | None) -> str | None:
    plain = normalized("NFKC", value or "")
    return value or None if id_number(plain) == NO_NUMBER else plain.lower()


def _parse_date(value: str) -> str | None:
    """Only year-first dates: `01/02/2026` could be either of two days, and counts as undated."""
    found = re.match(_DATE, value.replace("／", "/").replace("－", "-"))
    return found and f"{int(found[1]):04}-{int(found[2]):02}-{int(found[3]):02}"


def format_fact(fact: Fact) -> str:
    """The entry's line, which `parse_item` reads back the same whatever the entry holds."""
    content = fact.content
    values = {
        "id": fact.id,
        "topic": fact.topic,
        "at": fact.at,
        "area": fact.area,
        "conflict-with": ",".join(fact.conflict_with),
        "was-id": fact.was_id,
        "obsolete": "1" if fact.obsolete else None,
    }
    pairs = {key: value for key, value in values.items() if value}
    if _content_is_risky(content) or any(map(_value_is_risky, pairs.values())):
        content = _escape_content(content)
        pairs = {key: _escape_value(value) for key, value in pairs.items()} | {"esc": "1"}
    words = [f"{key}:{value}" for key, value in pairs.items()] + [fact.extra] * bool(fact.extra)
    marker = f"{PENDING_MARKER} " if fact.pending else ""
    comment = f" <!-- {' '.join(words)} -->" if words else ""
    return f"{fact.prefix}{marker}{content}{comment}"


def _content_is_risky(content: str) -> bool:
    return "<!--" in content or "-->" in content or content.startswith(PENDING_MARKER)


def _value_is_risky(value: str) -> bool:
    return " " in value or "<!--" in value or "-->" in value or value == "null"


def _escape_comments(text: str) -> str:
    return text.replace("%", "%25").replace("<!--", "%3C!--").replace("-->", "--%3E")


def _escape_content(content: str) -> str:
    escaped = _escape_comments(content)
    return "%5B" + escaped[1:] if escaped.startswith(PENDING_MARKER) else escaped


def _escape_value(value: str) -> str:
    return "%6Eull" if value == "null" else _escape_comments(value).replace(" ", "%20")


def _unescape(text: str) -> str:
    return re.sub("%(25|20|3C|3E|5B|6E)", lambda code: chr(int(code[1], 16)), text)
