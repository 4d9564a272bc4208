"""The facts that real prompts bring to a model, and the time of the hooks that give them."""

import json
import subprocess
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from benchmarks.harness import MEMIDX, Bench, against_baseline, clean_env
from benchmarks.retrieval import MODEL, bm25s_searcher
from memidx import Memory
from memidx.agent.briefer import Briefer
from memidx.core.fact import Fact, format_fact
from memidx.hosts.hook_failures import last_failures

RUNS = 21
FITTING = 45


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
    rows = [(f"{FITTING}, all briefed", *row) for row in _hook_times(small, gives=False)]
    rows += [(f"{len(facts)}, archived", *row) for row in _hook_times(project, gives=True)]
    bench.table("Hooks that give facts (a new process each)", ("facts", "event", "ms", "× the floor"), rows)


def _lines(path: Path) -> list[dict]:
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


def _project(root: Path, facts: Sequence[dict], file_name: str) -> Path:
    (root / ".dsh-memory").mkdir(parents=True)
    entries = (
        Fact(x["text"], x["id"], x["topic"], x["at"], files=(*filter(None, [x["path"]]),)) for x in facts
    )
    (root / ".dsh-memory" / file_name).write_text("\n".join(map(format_fact, entries)), encoding="utf-8")
    time.sleep(0.1)  # files younger than the clock's grain are read again
    return root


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


def _hook_times(project: Path, gives: bool) -> list[tuple[str, float, float]]:
    """Time each event in conversations that have been briefed, and check whether it brings facts."""
    home, sessions = project.with_name(f"{project.name}-user") / ".dsh", count()
    read = {"hook_event_name": "PostToolUse", "tool_name": "Read"}
    failure = {
        "hook_event_name": "PostToolUseFailure",
        "tool_name": "Bash",
        "tool_input": {"command": "git co"},
    }
    events = {
        "start": ({"hook_event_name": "SessionStart", "source": "clear"}, not gives),
        "prompt about nothing": ({"hook_event_name": "UserPromptSubmit", "prompt": "thanks, go on"}, False),
        "prompt about facts": (
            {"hook_event_name": "UserPromptSubmit", "prompt": "integration tests fail"},
            gives,
        ),
        "read of another file": (read | {"tool_input": {"file_path": "NOTICE"}}, False),
        "read of a fact's file": (read | {"tool_input": {"file_path": "cmd/entire/cli/hooks.go"}}, gives),
        "failed command": (failure | {"error": "fatal: 'main' is already used by worktree at '/a'"}, gives),
    }
    rows = []
    with Memory(project, home) as memory:
        for name, (fields, expected) in events.items():
            waiting = [f"timed-{next(sessions)}" for _ in range(RUNS)]
            for session in waiting:
                Briefer(memory.context, session).started("startup")

            def send(fields=fields, expected=expected, waiting=waiting) -> None:
                payload = json.dumps(fields | {"session_id": waiting.pop(), "cwd": str(project)}).encode()
                options = {"input": payload, "env": clean_env(home), "capture_output": True}
                reply = subprocess.run([*MEMIDX, "hook", "claude-code"], **options).stdout
                assert (b"- [m" in reply) == expected, reply

            rows.append((name, *against_baseline(send, RUNS)))
    assert not last_failures(str(home))
    return rows
