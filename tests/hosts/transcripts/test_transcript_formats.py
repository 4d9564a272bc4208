"""What the logs of Codex, Gemini CLI, DSH and Cursor hold beyond a plain run of the real host."""

import json
import re

from memidx.core.transcript import Header
from memidx.hosts.transcripts import reader_for, transcripts_at
from memidx.hosts.transcripts.compression import zstd
from tests.hosts.transcripts.samples import AT, MILLISECONDS, append, lines, read, read_as_it_grows, story


def codex(kind, at=AT, **payload):
    return {"timestamp": at, "type": kind, "payload": payload}


def older_codex(at):
    patch = "*** Begin Patch\n*** Update File: /shop/a.py\n*** End Patch"
    asked = "# Context from my IDE setup:\nopen tabs\n## My request for Codex:\nFix the build"
    result = json.dumps({"output": "make: cc: not found", "metadata": {"exit_code": 2}})
    shell = json.dumps({"command": ["bash", "-lc", "make all"]})
    return [
        codex("session_meta", at, id="parent", cwd="/shop", source="cli", git={"branch": "main"}),
        codex("event_msg", at, type="user_message", message=asked),
        codex("response_item", at, type="function_call", name="shell", call_id="c1", arguments=shell),
        codex("response_item", at, type="function_call_output", call_id="c1", output=result),
        codex("response_item", at, type="custom_tool_call", name="apply_patch", call_id="c2", input=patch),
        codex("response_item", at, type="custom_tool_call_output", call_id="c2", output="Exit code: 0\n"),
        codex("event_msg", at, type="agent_message", message="It builds."),
    ]


def test_an_older_codex_transcript_its_fork_and_its_compressed_form(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    file = tmp_path / "sessions/2026/03/01/rollout-x-parent.jsonl"
    parent = read_as_it_grows("codex", file, map(lines, older_codex(AT)))
    assert parent.header == Header("codex", "parent", "/shop", "main")
    assert story(parent.events) == [
        ("prompt", "Fix the build"),
        ("command", "make all", True, "make: cc: not found"),
        ("file", "/shop/a.py"),
        ("answer", "It builds."),
    ]
    copied = lines(codex("session_meta", id="fork"), *older_codex("2026-04-01T00:00:00Z"))
    packed = append(tmp_path / "archived_sessions/rollout-x-fork.jsonl.zst", zstd.compress(copied))
    fork = read("codex", packed)
    assert fork.header.session == "fork" and [x.key for x in fork.events] == [x.key for x in parent.events]
    assert reader_for("codex").on_machine() == list(transcripts_at(tmp_path))
    assert len(reader_for("codex").on_machine()) == 2 and read("codex", packed, fork.position).events == []


def test_codex_keeps_a_prompt_typed_mid_turn_and_marks_a_turn_without_one(tmp_path):
    def item(kind, text):
        said = {"type": kind, "id": text[:5], "content": [{"type": "text", "text": text}]}
        return codex("event_msg", type="item_completed", item=said)

    start = codex("event_msg", type="task_started")
    meta = codex("session_meta", id="s1", history_mode="paginated", source={"subagent": "review"})
    records = [meta, start, item("UserMessage", "first thing"), item("UserMessage", "second thing")]
    records += [start, item("AgentMessage", "A task ended.")]
    reading = read_as_it_grows("codex", tmp_path / "x.jsonl", map(lines, records))
    assert [x.kind for x in reading.events] == ["prompt", "prompt", "wake", "answer"]
    assert reading.header.subagent


def gemini_messages():
    asked = [{"text": "Explain @a.py"}, {"text": "--- Content from referenced files ---\nsecret = 1"}]
    edit = {"id": "c1", "name": "replace", "args": {"file_path": "/shop/a.py"}, "timestamp": AT}
    answer = {"id": "m3", "timestamp": AT, "type": "gemini", "content": "Editing it."}
    return [
        {"id": "m1", "timestamp": AT, "type": "user", "content": "<session_context>x</session_context>"},
        {"id": "m2", "timestamp": AT, "type": "user", "content": asked},
        *(answer | {"toolCalls": [edit | {"status": x}]} for x in ("scheduled", "success", "success")),
    ]


def test_gemini_messages_that_are_written_again_are_read_once_in_either_format(tmp_path):
    append(tmp_path / ".project_root", b"/shop\n")
    header = {"sessionId": "s1", "projectHash": "h"}
    records = [header, *gemini_messages(), {"$set": {"summary": "An edit"}}, {"$rewindTo": "m2"}]
    reading = read_as_it_grows("gemini", tmp_path / "chats/session-1.jsonl", map(lines, records))
    assert story(reading.events) == [
        ("prompt", "Explain @a.py"),
        ("answer", "Editing it."),
        ("file", "/shop/a.py"),
    ]
    assert reading.header == Header("gemini", "s1", "/shop", title="An edit") and reading.skipped == 0
    document = json.dumps(header | {"messages": gemini_messages()}, indent=2).encode()
    assert read_as_it_grows("gemini", tmp_path / "chats/session-1.json", [document]).events == reading.events
    assert [x.host for x in transcripts_at(tmp_path)] == ["gemini", "gemini"]


def test_dsh_frames_hold_failed_commands_and_turns_begun_by_a_subagent(tmp_path, monkeypatch):
    def event(kind, **data):
        return {"type": kind, "time": MILLISECONDS, "data": data}

    def message(name, text, **source):
        return {"id": name, "content": [{"type": "text", "text": text}], "source": source}

    output = "[stderr]\nmake: cc: not found\n[exit code: 2]"
    frames = [
        [{"type": "session", "id": "s/1", "createdAt": MILLISECONDS, "cwd": "/shop"}],
        [
            event("turn/start"),
            event("user/message", **message("m1", "Fix the build", kind="user")),
            event("user/message", **message("m2", "Recalled facts", kind="memidx")),
            event("tool/call", callId="c1", name="bash", arguments='{"command": "make all"}'),
        ],
        [event("tool/result", message=message("m3", output, callId="c1"))],
        [event("turn/start"), event("user/message", **message("m4", "It ended", kind="subagent-settled"))],
        [event("assistant/message", message=message("m5", "The subagent found it."))],
    ]
    file = tmp_path / "sessions/--shop--/s~002F1/session.v4.jsonl.zstd"
    reading = read_as_it_grows("dsh", file, (zstd.compress(lines(*frame)) for frame in frames))
    assert story(reading.events) == [
        ("prompt", "Fix the build"),
        ("command", "make all", True, "make: cc: not found"),
        ("wake", ""),
        ("answer", "The subagent found it."),
    ]
    assert {x.at for x in reading.events} == {AT}
    monkeypatch.setenv("DSH_HOME", str(tmp_path))
    assert [reader_for("dsh").of_session("s/1", cwd).path for cwd in ("/shop", "/moved")] == [str(file)] * 2
    damaged = read("dsh", append(file, b"not a frame"))
    assert (damaged.events, damaged.skipped) == (reading.events, 1)


def test_cursor_gives_its_project_by_name_and_its_time_in_the_prompt(home, tmp_path):
    project = tmp_path / "my-shop.v2" / "web app"
    project.mkdir(parents=True)
    name = re.sub(r"[^A-Za-z0-9]", "-", str(project)).lstrip("-")
    asked = (
        "<timestamp>Sunday, Mar 1, 2026, 3:30 PM (UTC+5:30)</timestamp>\n<user_query>\ngo on\n</user_query>"
    )
    call = {"type": "tool_use", "name": "Shell", "input": {"command": "make all"}}
    turn = [
        {"role": "user", "message": {"content": [{"type": "text", "text": asked}]}},
        {"role": "assistant", "message": {"content": [{"type": "text", "text": "Building."}, call]}},
    ]
    file = home.parent / ".cursor/projects" / name / "agent-transcripts/s1/s1.jsonl"
    pieces = [lines(record)[:-1] for record in turn * 2]  # a line's end may come only with the next line
    reading = read_as_it_grows("cursor", file, [pieces[0], *(b"\n" + piece for piece in pieces[1:])])
    assert (
        story(reading.events)
        == [("prompt", "go on"), ("answer", "Building."), ("command", "make all", None, "")] * 2
    )
    assert reading.header == Header("cursor", "s1", str(project)) and {x.at for x in reading.events} == {AT}
    reader = reader_for("cursor")
    assert reader.on_machine() == [reader.of_session("s1", "")] == list(transcripts_at(file))
