"""Reading on in a log, whatever has happened to it."""

import io
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx.core.transcript import Transcript
from memidx.errors import ReadError
from memidx.hosts.transcripts import HOSTS, logs, reader_for, transcripts_at
from tests.hosts.transcripts.samples import AT, append, claude, claude_call, claude_result, lines, read, story


@pytest.fixture
def file(tmp_path):
    return tmp_path / "chat.jsonl"


def test_a_command_comes_out_once_when_its_result_is_written(file):
    first = read("claude-code", append(file, lines(claude_call("t1", "Bash", command="make all"))))
    idle = read("claude-code", file, first.position)
    done = read("claude-code", append(file, lines(claude_result("t1", "ok"))), idle.position)
    assert first.events == idle.events == read("claude-code", file, done.position).events == []
    assert story(done.events) == [("command", "make all", False, "")]


@pytest.mark.parametrize("new", ["x", "other", "a much longer prompt than before"])
def test_a_rewritten_file_is_read_anew(file, new):
    position = read("claude-code", append(file, lines(claude("user", "first")))).position
    file.write_bytes(lines(claude("user", new)))
    assert story(read("claude-code", file, position).events) == [("prompt", new)]


@pytest.mark.parametrize("position", [{}, {"offset": "x"}, {"offset": -1}, {"offset": 9, "check": 0}, [1]])
def test_a_damaged_position_reads_anew(file, position):
    append(file, lines(claude("user", "first")))
    assert story(read("claude-code", file, position).events) == [("prompt", "first")]


def test_damaged_unknown_and_overlong_records_are_counted(file, monkeypatch):
    monkeypatch.setattr(logs, "LONGEST_RECORD", 500)
    odd = lines({"type": "new-kind"}, [1], claude("user", "x", timestamp="soon"), claude("user", "x" * 2000))
    reading = read("claude-code", append(file, b"\xff{\n\n" + odd + lines(claude("user", "kept \ud83d"))))
    assert (story(reading.events), reading.skipped) == ([("prompt", "kept ?")], 5)


def test_a_long_transcript_comes_in_parts_and_a_new_turn_reads_little_of_it(file, monkeypatch):
    append(file, lines(claude_call("never", "Bash", command="sleep 9")))
    append(file, lines(*(claude("assistant", "word " * 20_000) for _ in range(60))))
    reader = reader_for("claude-code")
    readings = list(reader.read_all(reader.in_file(file)[0]))
    assert [len(x.events) for x in readings] == [*[10] * 6, 0]
    sizes = []

    class Counted(io.FileIO):
        def readinto(self, buffer):
            sizes.append(super().readinto(buffer))
            return sizes[-1]

    monkeypatch.setattr(type(reader), "opened", lambda _, path: io.BufferedReader(Counted(path), 4096))
    reading = read("claude-code", append(file, lines(claude("user", "next"))), readings[-1].position)
    assert story(reading.events) == [("prompt", "next")] and sum(sizes) < 50_000


def test_only_transcripts_are_recognised(tmp_path):
    append(tmp_path / "a" / "b" / "chat.jsonl", lines({"type": "mode"}, claude("user", "x")))
    for name in ("history.jsonl", "x.json", "x.db", "x.zstd", "x.zst", "notes.md"):
        append(tmp_path / name, lines({"display": "x", "sessionId": "s1"}))
    assert [(x.host, x.path) for x in transcripts_at(tmp_path)] == [
        ("claude-code", str(tmp_path / "a" / "b" / "chat.jsonl"))
    ]


@pytest.mark.parametrize("host", HOSTS)
def test_a_host_that_is_absent_has_nothing_and_a_missing_file_is_an_error(host, home, tmp_path):
    reader = reader_for(host)
    assert reader.on_machine() == [] and reader.of_session("../*", "/shop") is None
    with pytest.raises(ReadError, match="gone"):
        reader.read(Transcript(host, str(tmp_path / "gone"), "", "", AT))


def test_a_hooks_reader_does_not_load_zstd():
    code = (
        "import sys, memidx.hosts.claude_code.transcript, memidx.hosts.codex.transcript; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "transcripts.logs" in loaded and "transcripts.compression" not in loaded


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "user", "text", AT]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text"]), inner),
    max_leaves=4,
)


@given(field=st.sampled_from(sorted(claude("user", ""))), value=_VALUES)
def test_a_field_of_any_shape_costs_at_most_its_own_record(tmp_path_factory, field, value):
    records = lines(claude("user", "odd") | {field: value}, claude("user", "kept"))
    reading = read("claude-code", append(tmp_path_factory.mktemp("log") / "chat.jsonl", records))
    assert story(reading.events)[-1] == ("prompt", "kept")
