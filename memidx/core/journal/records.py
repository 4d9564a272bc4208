"""One line of the journal as a value, and which of its text a `forget` record covers."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from unicodedata import normalize
from zlib import crc32

from memidx.core.text import fact_key, without_bom
from memidx.errors import InputError
from memidx.texts import t

CHANGES = frozenset({"save", "conflict", "update", "resolve", "delete", "archive", "restore", "page"})
OPS = CHANGES | {"dedupe", "reject", "clear", "renumber", "merge", "forget"}
BLANKED = ("text", "was", "wasParts", "reason")

_TIMESTAMP = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{3}Z"
_REPLACED_HASH = rb'"wasHash":"([0-9a-f]{64})"'
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class Record(NamedTuple):
    """The journal's fields, in snake case (`with` is `others`). One that is absent or unusable is None."""

    op: str
    at: str | None = None
    id: str | None = None
    topic: str | None = None
    hash: str | None = None
    scope: str | None = None
    mode: str | None = None
    section: str | None = None
    area: str | None = None
    session: str | None = None
    bytes: int | None = None
    others: str | None = None
    action: str | None = None
    keep: str | None = None
    drop: str | None = None
    reason: str | None = None
    by: str | None = None
    orig_op: str | None = None
    orig_at: str | None = None
    orig_txn: str | None = None
    text: str | None = None
    was: str | None = None
    was_hash: str | None = None
    was_id: str | None = None
    was_section: str | None = None
    was_line: int | None = None
    was_place: int | None = None  # how many entries stood above it in its file
    pending: bool | None = None  # the entry is pending after the change
    archived: bool | None = None  # the change was made in ARCHIVE.md
    masked: bool | None = None  # the journal does not hold the exact text
    forgotten: bool | None = None
    undoes: str | None = None  # the `txn` that this one takes back
    ids: str | None = None  # on `forget`: every id that the entry has had
    hashes: str | None = None  # on `forget`: the hash of every text that it has had
    txn: str | None = None
    origin: str | None = None
    top: int | None = None
    pos: int | None = None  # the journal's size when the record was written
    was_parts: str | None = None  # on `page`: how `was` and the new text make up the old one
    wordings: str | None = None  # on `forget`: the `wording_hash` of every text that the entry has had
    checkout: str | None = None  # in the journal's copy: the project's root, and what was checked out there
    branch: str | None = None
    head: str | None = None
    settles: str | None = None  # in the copy: the change that is not to be offered for recovery again
    author: str | None = None  # of a record that is worked out from a commit
    commit: str | None = None
    follows: str | None = None  # in a project's journal: the user's journal's last `txn` then; "" if none
    run: str | None = None  # in the copy: the same for changes between which only memidx wrote, and git idled

    @property
    def was_archived(self) -> bool:
        """Whether the entry was in the archive before this change."""
        return self.op == "restore" or bool(self.archived)

    @property
    def is_archived(self) -> bool:
        """Whether the entry is in the archive after this change."""
        return self.op == "archive" or bool(self.archived)


def _journal_key(field: str) -> str:
    first, *rest = field.split("_")
    return "with" if field == "others" else first + "".join(map(str.title, rest))


KEYS = tuple(map(_journal_key, Record._fields))  # as the journal spells them
_TYPES = (
    dict.fromkeys(KEYS, str)
    | dict.fromkeys(("bytes", "wasLine", "wasPlace", "top", "pos"), int)
    | dict.fromkeys(("pending", "archived", "masked", "forgotten"), bool)
)
_LISTS = ("with", "keep", "drop")


def parse_fields(line: bytes) -> dict[str, Any] | None:
    """Return a line's fields under the journal's own keys, less those that are null or of the wrong type.

    A line that is torn or foreign, or has an unknown `op`, gives None. Nothing is raised.
    """
    try:
        text = without_bom(line.decode())
        found = json.loads(text)
        if "\\ud" in text or "\\uD" in text:  # JavaScript cuts text in the middle of a character
            found = json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    if type(found) is not dict or type(op := found.get("op")) is not str or op not in OPS:
        return None
    fields: dict[str, Any] = {
        key: value for key, value in found.items() if _TYPES.get(key, type(value)) is type(value)
    }
    if len(fields) < len(found):
        fields |= {key: ",".join(map(str, found[key])) for key in _LISTS if type(found.get(key)) is list}
    if "at" in fields and not re.fullmatch(_TIMESTAMP, fields["at"]):
        try:
            moment = datetime.fromisoformat(fields.pop("at"))
            fields["at"] = timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
        except (ValueError, OverflowError):
            pass
    return fields


def to_record(fields: dict[str, Any]) -> Record:
    """Make a record of fields under the journal's own keys."""
    return tuple.__new__(Record, map(fields.get, KEYS))  # faster than `Record(...)`; it runs for every line


def parse_record(line: bytes) -> Record | None:
    """Return the line's record; None if the line is torn or foreign, or has an unknown `op`."""
    fields = parse_fields(line)
    return None if fields is None else to_record(fields)


def encode_record(record: Mapping[str, Any]) -> bytes:
    """Return the journal's line for these fields, leaving out those that are None."""
    fields = {key: value for key, value in record.items() if value is not None}
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode(errors="replace") + b"\n"


def wording_hash(content: str) -> str:
    """Return a hash that, unlike `fact_hash`, tells `1.5` from `15`.

    It is short, as it only chooses among texts that have one `fact_hash`.
    """
    return f"{crc32(fact_key(content).encode()):08x}"


def title_hash(title: str) -> str:
    """Return the hash by which a `forget` record names every text that a page has had, in any clone."""
    from hashlib import sha256  # these are slow to import, and hooks rarely need them

    from memidx.core.pages.titles import file_key

    return sha256(f"page\0{file_key(title)}".encode(errors="replace")).hexdigest()


def forgets_in(blocks: Iterable[bytes]) -> Iterator[Record]:
    """Yield the `forget` records among runs of whole lines, without parsing the others."""
    lines = (line for block in blocks if b'"forget"' in block for line in block.split(b"\n"))
    records = (parse_record(line) for line in lines if b'"forget"' in line)
    return (record for record in records if record and record.op == "forget")


def replaced_hashes(data: bytes) -> frozenset[str]:
    """Return the hash of each text that the changes on these lines replaced, retired or removed."""
    lines = (line for line in data.split(b"\n") if not is_mere_move(line))
    return frozenset(map(bytes.decode, re.findall(_REPLACED_HASH, b"\n".join(lines))))


def is_mere_move(line: bytes) -> bool:
    """Tell, without parsing it, that a line only moves an entry into the archive or out of it.

    A full memory writes one for nearly every fact.
    """
    if b'"op":"archive"' not in line and b'"op":"restore"' not in line:
        return False
    before = re.search(_REPLACED_HASH, line)
    return bool(before and b'"hash":"%s"' % before[1] in line and b" obsolete:" not in line)


def split_commas(ids: str | None) -> list[str]:
    """Split a comma-separated field into its parts."""
    return (ids or "").replace(",", " ").split()


def timestamp(moment: datetime | None = None) -> str:
    """Format the moment, or now, in UTC: `2026-10-01T08:30:00.000Z`."""
    utc = (moment or datetime.now(UTC)).astimezone(UTC)
    return utc.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(typed: str | datetime, end_of_day: bool = False) -> str:
    """Return the `timestamp` of an ISO date or time, or of an age such as `3d` (m, h, d, w).

    A time is local unless it names a zone. A bare date is its first moment, or with `end_of_day` its last.
    Raises InputError.
    """
    try:
        if isinstance(typed, datetime):
            return timestamp(typed)
        text = normalize("NFKC", str(typed)).strip().replace("/", "-")
        if ago := re.fullmatch(r"([0-9]+) ?([mhdw])", text):
            count, unit = ago.groups()
            return timestamp(datetime.now(UTC) - timedelta(**{_UNITS[unit]: int(count)}))
        moment = datetime.fromisoformat(text.upper())
        whole_day = end_of_day and len(text) <= len("2026-10-01")
        return timestamp(moment + timedelta(days=1, milliseconds=-1) if whole_day else moment)
    except (ValueError, OverflowError, OSError):
        raise InputError(t("history.bad_time", value=typed)) from None


class Forgotten:
    """The texts that one journal's `forget` records cover. It is false if there are none."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._by_hash: dict[str | None, tuple[str, set[str]]] = {}  # when last forgotten, and under which ids
        self._wordings: set[str] = set()
        self._in_any_wording: set[str] = set()  # the hashes in records that name no wording
        for record in records:
            if record.op != "forget":
                continue
            self._wordings.update(split_commas(record.wordings))
            for covered in split_commas(record.hashes):
                at, ids = self._by_hash.get(covered, ("", set()))
                ids.update(split_commas(record.ids))
                self._by_hash[covered] = max(at, record.at or ""), ids
                if not record.wordings:
                    self._in_any_wording.add(covered)

    def __bool__(self) -> bool:
        return bool(self._by_hash)

    def names(self, text_hash: str, *ids: str | None) -> bool:
        """Tell whether an entry with this hash and one of these ids was forgotten."""
        if text_hash not in self._by_hash:
            return False
        _, forgotten_ids = self._by_hash[text_hash]
        return not forgotten_ids.isdisjoint(ids)

    def covers(self, record: Record) -> bool:
        """Tell whether the record is about a forgotten text.

        The same words, saved later under a new id, are a new fact and are not covered.
        """
        of_page = title_hash(record.topic or "") if record.op == "page" else None
        return any(
            self.names(text_hash, record.id, record.was_id) or self._is_an_earlier_copy(record, text_hash)
            for text_hash in (record.hash, record.was_hash, of_page)
            if text_hash and text_hash in self._by_hash
        )

    def _is_an_earlier_copy(self, record: Record, text_hash: str) -> bool:
        """Tell whether another entry's record, which has this forgotten hash, had the very words before."""
        forgotten_at, _ = self._by_hash[text_hash]
        if (record.at or "") >= forgotten_at:
            return False
        sources = [source for source in (record.text, record.was) if source]
        if text_hash in self._in_any_wording or record.op == "page" or not sources:
            return True
        from memidx.core.document import fact_in  # most hooks parse no entry

        return any(wording_hash(fact_in(source).content) in self._wordings for source in sources)

    def blank_record(self, record: Record) -> Record:
        """Return the record, without its texts if they were forgotten."""
        if (record.text or record.was or record.reason) and self.covers(record):
            return record._replace(text=None, was=None, reason=None, forgotten=True)
        return record

    def blank(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Return the fields without their forgotten texts; the same object if they have none."""
        if not (self and any(key in fields for key in BLANKED) and self.covers(to_record(fields))):
            return fields
        return {"at": fields.get("at"), "op": fields["op"], "forgotten": True} | {
            key: value for key, value in fields.items() if key not in BLANKED
        }
