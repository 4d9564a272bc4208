import json
import sqlite3
from itertools import count

import pytest

from memidx.core.transcript import Header
from memidx.hosts.transcripts import reader_for
from tests.hosts.transcripts.samples import MILLISECONDS, OPENCODE_SCHEMA, story


class OpenCode:
    def __init__(self, folder):
        folder.mkdir()
        self.database = sqlite3.connect(folder / "opencode.db", isolation_level=None)
        self.database.executescript(OPENCODE_SCHEMA)
        self.clock, self.position = count(MILLISECONDS), None

    def message(self, number, role, *parts, finished=False, **fields):
        data = json.dumps({"role": role, "time": {"completed": 1} if finished else {}} | fields)
        self.database.execute("REPLACE INTO message VALUES (?, 's1', ?, ?)", [f"m{number}", number, data])
        for place, part in enumerate(parts):
            row = [f"p{number}{place}", f"m{number}", next(self.clock), json.dumps(part)]
            self.database.execute("REPLACE INTO part VALUES (?, ?, ?, ?)", row)

    @property
    def transcript(self):
        return reader_for("opencode").of_session("s1", "/shop")

    def news(self):
        reading = reader_for("opencode").read(self.transcript, self.position)
        self.position = json.loads(json.dumps(reading.position))
        return story(reading.events)


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    host = OpenCode(tmp_path / "opencode")
    yield host
    host.database.close()


def text(words, **fields):
    return {"type": "text", "text": words, "time": {"start": 1, "end": 2}} | fields


def make(status):
    state = {"status": status, "input": {"command": "make"}, "time": {"start": 1}, "metadata": {"exit": 2}}
    return {"type": "tool", "tool": "bash", "callID": "c1", "state": state | {"output": "cc: not found"}}


def test_parts_are_read_once_and_in_order_as_they_are_finished(host):
    host.message(1, "user", text("Fix it"), text("A file's contents", synthetic=True))
    host.message(2, "assistant", text("Look", time={"start": 1}))
    assert host.news() == [("prompt", "Fix it")]
    host.message(2, "assistant", text("Looking."), make("running"))
    host.message(3, "user", text("And the docs"))
    assert (host.news(), host.news()) == ([("answer", "Looking.")], [])
    before = host.transcript.signature
    host.message(2, "assistant", text("Looking."), make("completed"), finished=True)
    assert host.transcript.signature != before
    assert host.news() == [("command", "make", True, "cc: not found"), ("prompt", "And the docs")]
    assert host.news() == []


def test_a_killed_turn_a_summary_and_a_notification(host):
    host.message(1, "assistant", make("running"))
    host.message(2, "user", {"type": "compaction"})
    host.message(3, "assistant", text("Earlier, in short"), finished=True, summary=True)
    host.message(4, "user", text("A task ended", synthetic=True))
    host.message(5, "assistant", text("It passed."), finished=True)
    assert host.news() == [("wake", ""), ("answer", "It passed.")]


def test_a_closed_database_is_left_as_it_is(host, tmp_path):
    host.message(1, "user", text("Fix it"), {"type": "new-kind"})
    host.database.close()
    before = {file: file.read_bytes() for file in (tmp_path / "opencode").iterdir()}
    reading = reader_for("opencode").read(host.transcript)
    assert (reading.header, reading.skipped) == (Header("opencode", "s1", "/shop"), 1)
    assert {file: file.read_bytes() for file in (tmp_path / "opencode").iterdir()} == before
