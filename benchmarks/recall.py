"""The facts that real prompts bring to a model, and the time of the hooks that give them."""

import json
import subprocess
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from uuid import uuid4

from benchmarks.conversations import imported
from benchmarks.harness import MEMIDX, Bench, against_baseline, clean_env
from benchmarks.retrieval import MODEL, bm25s_searcher
from memidx import Memory
from memidx.agent.briefer import Briefer
from memidx.agent.conversation import Conversation
from memidx.core.fact import Fact, format_fact
from memidx.core.journal.records import timestamp
from memidx.features.outdated.refreshing import refresh_as_process
from memidx.hosts.hook_failures import last_failures

RUNS = 11
FITTING = 45
CORRECTED_EVERY = 12
PROMPT, ANSWER = "Why is the build slow?", "The cache key included the date."


def run(bench: Bench) -> None:
    facts, prompts = (_lines(bench.data / "conversations" / f"{x}.jsonl") for x in ("facts", "prompts"))
    project = _project(bench.scratch / "recall", facts, "ARCHIVE.md")
    best = bm25s_searcher([f"{x['topic']} {x['text']}" for x in facts], 3)
    rows = [("bm25s, always three", *_quality(prompts, lambda text: [facts[n]["id"] for n in best(text)]))]
    models = {"memidx": ""} | ({f"memidx with {MODEL}": MODEL} if find_spec("onnxruntime") else {})
    for name, model in models.items():
        with Memory(
            project, project.with_name(f"{project.name}-user") / ".dsh", config={"semanticModel": model}
        ) as memory:
            rows.append((name, *_quality(prompts, _asker(memory))))
    title = f"Facts for a prompt ({len(prompts)} prompts, {len(facts)} facts in the archive)"
    bench.table(title, ("", "helped", "on the subject", "silent"), rows)

    small = _project(bench.scratch / "briefed", facts[:FITTING], "MEMORY.md")
    times = _hook_times(small, bench.scratch / "briefed-user" / ".dsh", gives=False)
    rows = [(f"{FITTING}, all briefed", *row) for row in times]
    history = imported(bench.data / "conversations", bench.scratch / "recall-history")
    (history.home / "memidx" / "config.toml").unlink()  # the timer was turned off, which is not the default
    _project(history.project, facts[:FITTING], "MEMORY.md")
    _project(history.project, facts[FITTING:], "ARCHIVE.md")
    times = _hook_times(history.project, history.home, gives=True)
    rows += [(f"{len(facts)}, and the conversations", *row) for row in times]
    used = imported(bench.data / "conversations", bench.scratch / "recall-used")
    (used.home / "memidx" / "config.toml").unlink()
    _save_one_by_one(used.project, used.home, facts)
    for label, before in (
        ("saved one by one", None),
        ("each just after a save", _save),
        ("each after a turn that saved and committed, and its background check", _save_in_a_turn),
    ):
        times = _hook_times(used.project, used.home, gives=True, before=before)
        rows += [(f"the same, {label}", *row) for row in times]
    title = "Hooks in a git repository (a new process each)"
    bench.table(title, ("facts", "event", "ms", "× the floor"), rows)


def _lines(path: Path) -> list[dict]:
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


def _project(root: Path, facts: Sequence[dict], file_name: str) -> Path:
    (root / ".dsh-memory").mkdir(parents=True, exist_ok=True)
    entries = (
        Fact(x["text"], x["id"], x["topic"], x["at"], files=(*filter(None, [x["path"]]),)) for x in facts
    )
    (root / ".dsh-memory" / file_name).write_text("\n".join(map(format_fact, entries)), encoding="utf-8")
    time.sleep(0.1)  # files younger than the clock's grain are read again
    return root


def _save_one_by_one(project: Path, home: Path, facts: Sequence[dict]) -> None:
    """Have a model save the facts, which overflows MEMORY.md and fills the journals; some are corrected."""
    _git(project, home, "init")
    with Memory(project, home) as memory:
        model = memory.as_model("saving")
        for number, fact in enumerate(facts):
            model.save(fact["topic"], fact["text"], "append", files=[*filter(None, [fact["path"]])])
            if number % CORRECTED_EVERY == 0:
                model.save(f"queue-{number}", f"Queue {number} holds {number} jobs.")
                memory.save(f"queue-{number}", f"Queue {number} now has no limit.", "update")


def _save(memory: Memory) -> None:
    """Save a fact, so that nothing that an earlier hook has kept is up to date."""
    job = f"job-{uuid4().hex[:8]}"
    memory.as_model("saving").save(job, f"The {job} runs at night.")
    time.sleep(0.05)


def _save_in_a_turn(memory: Memory) -> None:
    """Save and commit a fact, and do the work of the process that the turn's end starts."""
    _save(memory)
    project, home, settings = memory.project, memory.store.path, memory.settings
    for arguments in (["add", "-A"], ["commit", "-m", "Work"]):
        _git(Path(project), Path(home), *arguments)
    time.sleep(0.05)
    refresh_as_process(home, project, project, settings.project_memory_dir, settings.project_file_name)


def _git(project: Path, home: Path, *arguments: str) -> None:
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
    subprocess.run(command, cwd=project, env=clean_env(home), check=True, capture_output=True)


def _asker(memory: Memory) -> Callable[[str], list[str]]:
    """Return a function that gives the ids in the text which a new conversation gets for a prompt."""
    sessions = count()

    def ask(prompt: str) -> list[str]:
        briefer = Briefer(memory.context, f"{memory.settings.semantic_model}-{next(sessions)}")
        briefer.started("startup")
        return [
            line[3:7] for line in "".join(briefer.prompted(prompt)).splitlines() if line.startswith("- [m")
        ]

    return ask


def _quality(prompts: Sequence[dict], ask: Callable[[str], list[str]]) -> tuple[float, float, float]:
    helped, on_subject, silent = [], [], []
    for prompt in prompts:
        given, labelled = ask(prompt["prompt"]), prompt["helps"] + prompt["related"]
        on_subject += [name in labelled for name in given]
        if prompt["helps"]:
            helped.append(any(name in prompt["helps"] for name in given))
        elif not labelled:
            silent.append(not given)
    return tuple(sum(results) / len(results) for results in (helped, on_subject, silent))


def _hook_times(
    project: Path, home: Path, gives: bool, before: Callable[[Memory], None] | None = None
) -> list[tuple[str, float, float]]:
    """Time each event in conversations that have been briefed, and check whether it brings facts."""
    for arguments in (["init"], ["add", "-A"], ["commit", "--allow-empty", "-m", "Start"]):
        _git(project, home, *arguments)
    read = {"hook_event_name": "PostToolUse", "tool_name": "Read"}
    failure = {
        "hook_event_name": "PostToolUseFailure",
        "tool_name": "Bash",
        "tool_input": {"command": "git co"},
    }
    events = {
        "start": ({"hook_event_name": "SessionStart", "source": "startup"}, True),
        "prompt about nothing": ({"hook_event_name": "UserPromptSubmit", "prompt": "thanks, go on"}, False),
        "prompt about facts": (
            {"hook_event_name": "UserPromptSubmit", "prompt": "integration tests fail"},
            gives,
        ),
        "read of another file": (read | {"tool_input": {"file_path": "NOTICE"}}, False),
        "read of a fact's file": (read | {"tool_input": {"file_path": "cmd/entire/cli/hooks.go"}}, gives),
        "failed command": (failure | {"error": "fatal: 'main' is already used by worktree at '/a'"}, gives),
        "stop": ({"hook_event_name": "Stop", "last_assistant_message": ANSWER}, False),
    }
    rows = []
    with Memory(project, home) as memory:
        for name, (fields, expected) in events.items():
            waiting = [f"timed-{uuid4()}" for _ in range(RUNS)]
            for session in waiting:
                Briefer(memory.context, session).started("startup")
                if name == "stop":
                    Conversation(memory, session).prompted(PROMPT)
                    write_transcript(home.parent / f"{session}.jsonl", session, project)

            def send(name=name, fields=fields, expected=expected, waiting=waiting) -> None:
                session = waiting.pop()
                where = {"cwd": str(project), "transcript_path": str(home.parent / f"{session}.jsonl")}
                payload = json.dumps(fields | where | {"session_id": session}).encode()
                options = {"input": payload, "env": clean_env(home), "capture_output": True}
                reply = subprocess.run([*MEMIDX, "hook", "claude-code"], **options).stdout
                has_news = bool(before) and "prompt" in fields
                assert (b"- [m" in reply) == (expected or has_news), (name, reply)

            rows.append((name, *against_baseline(send, RUNS, before and partial(before, memory))))
        assert sum(turn.assistant == ANSWER for turn in memory.turns(RUNS)) == RUNS
    assert not last_failures(str(home))
    return rows


def write_transcript(path: Path, session: str, project: Path) -> None:
    """Write one finished turn, as Claude Code does."""
    common = {"sessionId": session, "cwd": str(project), "timestamp": timestamp()}
    messages = [
        {"role": "user", "content": f"{PROMPT} ({session})"},
        {"role": "assistant", "content": [{"type": "text", "text": ANSWER}], "stop_reason": "end_turn"},
    ]
    records = (common | {"type": x["role"], "uuid": f"{session}-{x['role']}", "message": x} for x in messages)
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), encoding="utf-8")
