"""Every hook event as a new process, against starting Python with sqlite3, json and click."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import count

from benchmarks.harness import MEMIDX, Bench, Layout, against_baseline, median_ms, milliseconds
from memidx import Memory
from memidx.agent.conversation import Conversation
from memidx.core.journal.records import timestamp
from memidx.hosts.hook_failures import last_failures

SESSIONS = (5, 5000)
RUNS = 11
TURNS_PER_SESSION = 6
PROMPT = "Why is the build slow since we moved the cache key? The token refresh test fails too."
ANSWER = "The cache key included the date, so every build missed it. " * 20


def _lay_out_sessions(layout: Layout, sessions: int) -> None:
    """All in one project, which is the most work for recall."""
    folder = layout.home / "memory" / "shortterm"
    folder.mkdir(parents=True)
    start = datetime(2025, 1, 1, tzinfo=UTC)
    for session in range(sessions):
        blocks = []
        for turn in range(session * TURNS_PER_SESSION, (session + 1) * TURNS_PER_SESSION):
            user, assistant = (layout.facts[(turn * x) % len(layout.facts)].text for x in (1, 7))
            at = timestamp(start + timedelta(minutes=turn))
            blocks.insert(0, f"## {at}\n[user] {user}\n[assistant] {assistant}\n")
        text = f"<!-- project:{layout.project.resolve()} -->\n" + "\n".join(blocks)
        (folder / f"session-{session:036}.md").write_text(text, encoding="utf-8")


def _events(layout: Layout, memory: Memory) -> dict[str, Callable[[], object]]:
    """Each call is a new conversation's, so that none is dropped as an echo."""

    def event(name: str, expected: bytes, prepare: Callable[[Conversation], object], **fields: object):
        sessions = [f"{name}-{next(numbers)}" for _ in range(RUNS)]
        for session in sessions:
            prepare(Conversation(memory, session))

        def send() -> None:
            payload = {"hook_event_name": name, "session_id": sessions.pop(), "cwd": str(layout.project)}
            options = {"input": json.dumps(payload | fields).encode(), "env": layout.env}
            reply = subprocess.run([*MEMIDX, "hook", "claude-code"], capture_output=True, **options).stdout
            assert expected in reply, reply

        return send

    def brief(conversation: Conversation) -> None:
        conversation.briefer().started("startup")

    def brief_and_write(conversation: Conversation) -> None:
        brief(conversation)
        conversation.wrote(["a.py", "b.py"])

    numbers = count()
    write = {"tool_name": "Write", "tool_input": {"file_path": "c.py", "content": ANSWER}}
    return {
        "start: recall and check": event("SessionStart", b"memidx-recall", id, source="startup"),
        "after compaction": event("SessionStart", b"memidx-recall", id, source="compact"),
        "prompt": event("UserPromptSubmit", b"}", brief, prompt=PROMPT),
        "write: reminder": event("PostToolUse", b"reminder", brief_and_write, **write),
        "stop: capture": event("Stop", b"{}", lambda x: x.prompted(PROMPT), last_assistant_message=ANSWER),
    }


def run(bench: Bench) -> None:
    rows, searches = [], []
    for sessions in SESSIONS:
        layout = bench.new_layout(100, f"hooks-{sessions}")
        _lay_out_sessions(layout, sessions)
        time.sleep(0.1)  # files younger than the clock's grain are read again
        with Memory(layout.project, layout.home) as memory:
            listed = milliseconds(memory.recent)
            for name, send in _events(layout, memory).items():
                rows.append((name, sessions, *against_baseline(send, RUNS)))
            assert not last_failures(str(layout.home))
            assert sum(turn.user == PROMPT for turn in memory.turns()) == RUNS
            searches.append((sessions, listed, *_search_times(memory)))
    bench.table(
        "Hooks (a new process each)", ("event", "past sessions", "ms", "× bare Python + imports"), rows
    )
    columns = ("past sessions", "first recall, with no index", "search, in a run", "search, after a new turn")
    bench.table("Turns (ms, in one process)", columns, searches)


def _search_times(memory: Memory) -> tuple[float, float]:
    def search() -> None:
        assert memory.search("why is the build slow", kind="turn")

    def after_a_turn() -> float:
        memory.capture("searching", PROMPT, ANSWER)
        time.sleep(0.1)
        return milliseconds(search)

    memory.rebuild()
    search()
    return median_ms(search), statistics.median(after_a_turn() for _ in range(5))
