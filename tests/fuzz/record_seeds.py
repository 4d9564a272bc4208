"""The seeds that are JSON lines: a short conversation in each host's format, and each record of memidx's."""

from tests.hosts.transcripts.samples import AT, MILLISECONDS, claude, claude_call, claude_result, lines


def seed(name, *records):
    """The last part swaps values (see `with_values_swapped`). One character alone swaps none."""
    return f"{name}\0{lines(*records).decode()}\0a"


def said(words):
    return [{"type": "text", "text": words}]


def codex(kind, **payload):
    return {"timestamp": AT, "type": kind, "payload": payload}


def copilot(host, shell, **start):
    events = {
        "session.start": {"sessionId": "s1", "context": {"cwd": "/shop", "branch": "main"}} | start,
        "user.message": {"content": "Fix it"},
        "tool.execution_start": {"toolCallId": "c", "toolName": shell, "arguments": {"command": "make"}},
        "tool.execution_complete": {"toolCallId": "c", "success": False, "error": {"message": "no cc"}},
        "assistant.message": {"content": "Done."},
        "session.title_changed": {"title": "A fix"},
    }
    return seed(host, *({"type": x, "id": x, "timestamp": AT, "data": data} for x, data in events.items()))


def dsh(kind, **data):
    return {"type": kind, "time": MILLISECONDS, "data": data}


def qwen(kind, *parts):
    return {"type": kind, "uuid": kind, "sessionId": "s1", "timestamp": AT, "message": {"parts": parts}}


_GEMINI_CALL = {"id": "c", "name": "run_shell_command", "timestamp": AT, "status": "error"} | {
    "args": {"command": "make"},
    "result": [{"functionResponse": {"response": {"output": "Output: no cc"}}}],
}
_OPENCODE_STATE = {"status": "completed", "time": {"start": 1}, "metadata": {"exit": 2}, "output": "no cc"}

TRANSCRIPTS = [
    seed(
        "claude-code",
        claude("user", "Fix it"),
        claude_call("c1", "Bash", command="make"),
        claude_result("c1", "no cc", failed=True),
        claude_call("c2", "Edit", file_path="/shop/a.py"),
        claude_result("c2", "ok"),
        claude("assistant", said("Done.")),
    ),
    seed(
        "codex",
        codex("session_meta", id="s1", cwd="/shop", source="cli", git={"branch": "main"}),
        codex("event_msg", type="user_message", message="Fix it"),
        codex(
            "response_item", type="function_call", name="shell", call_id="c", arguments='{"command":["make"]}'
        ),
        codex("response_item", type="function_call_output", call_id="c", output="Exit code: 2\nno cc"),
        codex(
            "event_msg",
            type="item_completed",
            item={"type": "AgentMessage", "id": "a", "content": said("So.")},
        ),
        codex("event_msg", type="agent_message", message="Done."),
    ),
    seed(
        "gemini",
        {"sessionId": "s1", "projectHash": "h"},
        {"id": "m1", "timestamp": AT, "type": "user", "content": [{"text": "Fix it"}]},
        {"id": "m2", "timestamp": AT, "type": "gemini", "content": "Done.", "toolCalls": [_GEMINI_CALL]},
        {"$set": {"summary": "A fix"}},
    ),
    seed(
        "dsh",
        {"type": "session", "id": "s1", "createdAt": MILLISECONDS, "cwd": "/shop"},
        dsh("user/message", id="m1", content=said("Fix it"), source={"kind": "user"}),
        dsh("tool/call", callId="c", name="bash", arguments='{"command": "make"}'),
        dsh(
            "tool/result", message={"id": "m2", "content": said("[exit code: 2]"), "source": {"callId": "c"}}
        ),
        dsh("assistant/message", message={"id": "m3", "content": said("Done.")}),
    ),
    seed(
        "cursor",
        {
            "role": "user",
            "message": {"content": said(f"<timestamp>{AT}</timestamp><user_query>Fix</user_query>")},
        },
        {
            "role": "assistant",
            "message": {"content": [{"type": "tool_use", "name": "Shell", "input": {"command": "ls"}}]},
        },
        {"role": "assistant", "message": {"content": said("Done.")}},
    ),
    seed(
        "opencode",
        {"role": "user", "time": {"completed": 1}},
        *said("Fix it"),
        {"role": "assistant", "time": {"completed": 2}},
        {
            "type": "tool",
            "tool": "bash",
            "callID": "c",
            "state": _OPENCODE_STATE | {"input": {"command": "make"}},
        },
        *said("Done."),
    ),
    seed(
        "qwen",
        qwen("user", {"text": "Fix it"}),
        qwen(
            "assistant",
            {"text": "So."},
            {"functionCall": {"id": "c", "name": "edit", "args": {"file_path": "a"}}},
        ),
        qwen("tool_result", {"functionResponse": {"id": "c", "response": {"output": "ok"}}}),
    ),
    copilot("copilot", "bash"),
    copilot("vscode", "run_in_terminal", vscodeVersion="1"),
]

_LEDGER = {"session": "session", "project": "PROJECT", "briefed": True, "compacted": False} | {
    "context_tokens": 0,
    "deliveries": [[AT, "briefing", "project", "m001", "indent", "a", None]],
    "lost": 0,
    "known": ["a"],
    "marked": [],
    "signatures": ["b"],
    "has_all": True,
}
_RECEIPT = {
    "host": "codex",
    "project": None,
    "path": "a",
    "existed": True,
    "made_folders": [],
    "residue": "b",
}

RECORDS = [
    seed("given", _LEDGER),
    seed(
        "state",
        {"project": "PROJECT", "prompt": "Why?", "answer": "So.", "written": ["a"], "started_at": 1.5},
    ),
    seed("unread", ["codex", "session", "PROJECT", ""]),
    seed("undo", [2, [["DIGEST", 40, 0]]]),
    seed(
        "listing",
        {"FOLDER": {"names": ["earlier.md"], "projects": [""], "owners": [0]}},
        ["a", AT, "", ["A title", None, None, AT, AT, 1, False]],
    ),
    seed("adjustments", {"at": AT, "kind": "pin", "scope": "user", "handle": "m001"}),
    seed("receipts", [_RECEIPT | {"patch": [[0, 1, "c"]]}]),
    seed("marker", {"at": AT, "op": "forget", "ids": "m001", "hashes": "a", "wordings": "b"}),
    *(seed("given", _LEDGER | x) for x in ({"session": None}, {"project": []}, {"deliveries": [[[]] * 7]})),
    seed("state", {"project": True}),
    "undo\0[2, [",
    "pins\0\tm001\tindent\n",
]
