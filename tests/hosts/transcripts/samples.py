"""Small transcripts in each host's format, and ways to look at what is read from them."""

import json
from itertools import count

from memidx.hosts.transcripts import reader_for

AT = "2026-03-01T10:00:00.000Z"
MILLISECONDS = 1772359200000
OPENCODE_SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id, parent_id, directory, title, permission, time_created, time_updated);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, time_updated, data);
    INSERT INTO session VALUES ('s1', NULL, '/shop', 'New session - today', NULL, 1, 1);
"""
_numbers = count()


def lines(*records):
    return b"".join(json.dumps(record, separators=(",", ":")).encode() + b"\n" for record in records)


def append(file, data):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab") as opened:
        opened.write(data)
    return file


def read(host, file, position=None):
    """One reading, from a position that has been through JSON as a stored one has."""
    reader = reader_for(host)
    return reader.read(reader.in_file(file)[0], json.loads(json.dumps(position)))


def story(events):
    return [(x.kind, x.text, x.failed, x.error) if x.kind == "command" else (x.kind, x.text) for x in events]


def read_as_it_grows(host, file, pieces):
    """Write a transcript in pieces, check that reading on gives what one reading does, and return that."""
    events, position = [], None
    for piece in pieces:
        for half in (piece[: len(piece) // 2], piece[len(piece) // 2 :]):
            reading = read(host, append(file, half), position)
            events, position = events + reading.events, reading.position
            assert not any(x.text in json.dumps(position) for x in events if len(x.text) > 5)
    whole = read(host, file)
    assert events == whole.events and len({x.key for x in events}) == len(events)
    return whole


def claude(role, content, **fields):
    record = {"type": role, "message": {"role": role, "content": content}, "uuid": f"u{next(_numbers)}"}
    return record | {"timestamp": AT, "sessionId": "s1", "cwd": "/shop", "gitBranch": "main"} | fields


def claude_call(name, tool, **given):
    return claude("assistant", [{"type": "tool_use", "id": name, "name": tool, "input": given}])


def claude_result(name, text, failed=False):
    block = {"type": "tool_result", "tool_use_id": name, "content": text, "is_error": failed}
    return claude("user", [block], toolUseResult={"stdout": text})
