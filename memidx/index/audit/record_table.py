"""How a journal's record is laid out in the `records` table."""

from sqlite3 import Connection
from typing import Any

LINE_BITS = 31  # a record's number is its journal's, shifted by this, plus its line's
LINE = f"number & {(1 << LINE_BITS) - 1}"

_PLAIN = ("op", "id", "topic", "session", "by", "undoes", "scope", "mode", "section")
# Each field that has a column, in the table's order, and the SQL that reads it back. Queries filter by these,
# or most records have them, so that their keys would add up. The others stay together in `source`, as JSON.
COLUMNS = {
    "at": "nullif(at, '')",
    **{name: f'"{name}"' for name in _PLAIN},
    "hash": "iif(typeof(hash) = 'blob', lower(hex(hash)), hash)",
}
_STORED_AS = {
    "at": "ifnull({}, '')",
    "topic": "nullif({}, '')",
    "session": "nullif({}, '')",
    "hash": "packed_hash({})",
}
_STORED = ", ".join(_STORED_AS.get(name, "{}").format(f"?2 ->> '$.{name}'") for name in COLUMNS)
_PATHS = ", ".join(f"'$.{name}'" for name in COLUMNS)
_PAIRS = ", ".join(f"'{name}', {read}" for name, read in COLUMNS.items())

# Takes a number and a line of JSON. The table's checks turn away what is not an ordinary record.
INSERT = f"INSERT OR IGNORE INTO records VALUES (?1, {_STORED}, nullif(json_remove(?2, {_PATHS}), '{{}}'))"
WHOLE_RECORD = f"json_patch(json_object({_PAIRS}), ifnull(source, '{{}}'))"


def field(name: str) -> str:
    """Return the SQL that reads one of a record's fields."""
    return COLUMNS.get(name) or f"json_extract(source, '$.{name}')"


def record_number_range(journal: int, first: int = 0) -> tuple[int, int]:
    """Return the lowest and highest numbers that a journal's records can have, from this line on."""
    return journal << LINE_BITS | first, ((journal + 1) << LINE_BITS) - 1


def prepare_to_insert(connection: Connection) -> None:
    """Give the connection the function that `INSERT` calls, unless it has it."""
    if not connection.execute("SELECT 1 FROM pragma_function_list WHERE name = 'packed_hash'").fetchone():
        connection.create_function("packed_hash", 1, _packed_hash, deterministic=True)


def _packed_hash(value: Any) -> Any:
    """Return lower-case hex as bytes, which take half the room, and any other value as it is."""
    try:
        packed = bytes.fromhex(value)
    except (TypeError, ValueError):
        return value
    return packed if packed.hex() == value else value
