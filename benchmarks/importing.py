"""Importing real conversations against parsing their lines, and capturing a turn in a huge transcript."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from benchmarks.harness import MEMIDX, Bench, clean_env, milliseconds
from memidx import Memory
from memidx.core.journal.records import timestamp
from memidx.hosts.hook_failures import last_failures

PROJECTS = (1, 10)
TRANSCRIPT_MEGABYTES = (0, 100)
RUNS = 3
TURNS = 21
ANSWER = "The cache key included the date, so every build missed it. " * 20
PARSE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).glob("*/*.jsonl"):
    for line in path.open("rb"):
        json.loads(line)
"""
# From a small process, since a child's peak memory starts at its parent's.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print([time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024])
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # of memory, at its peak


def _cost(command: list[str], env: dict[str, str]) -> Cost:
    """Run a command, which must succeed, and return what it took. Linux only."""
    measuring = [sys.executable, "-c", MEASURE, *command]
    done = subprocess.run(measuring, env=env, cwd=env["HOME"], capture_output=True, check=True)
    return Cost(*json.loads(done.stdout))


def _median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def _megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def _digests(home: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in (home / "memory" / "shortterm").glob("*.md")}


def _lay_out(bench: Bench, user: Path, projects: int) -> list[Path]:
    """Give each of some new projects all the conversations, at their full size."""
    roots = [user / f"project-{number}" for number in range(projects)]
    for root in roots:
        root.mkdir(parents=True)
    script = bench.data / "conversations" / "lay_out.py"
    subprocess.run([sys.executable, script, user / ".claude", *roots, "--full-size"], check=True)
    os.sync()
    return roots


def _import_row(bench: Bench, user: Path, roots: list[Path]) -> list[object]:
    home, transcripts = user / ".dsh", user / ".claude" / "projects"
    env, command = clean_env(home), [*MEMIDX, "import", "--conversations"]
    parsing, importing = [], []
    for _ in range(RUNS if len(roots) == 1 else 1):
        shutil.rmtree(home, ignore_errors=True)
        parsing.append(_cost([sys.executable, "-c", PARSE, str(transcripts)], env))
        importing.append(_cost(command, env))
    floor, ours, again = _median(parsing), _median(importing), _cost(command, env)
    with Memory(None, home) as memory:
        (each,) = {len(memory.at(root).conversations(limit=None)) for root in roots}
    assert each * len(roots) == len(list(transcripts.glob("*/*.jsonl")))
    left, whole = _megabytes(home), _digests(home)

    shutil.rmtree(home)
    with subprocess.Popen(command, env=env, cwd=user, stdout=subprocess.DEVNULL) as child:
        while len(_digests(home)) < len(whole) // 3 and child.poll() is None:
            time.sleep(0.05 * len(roots))
        child.kill()
    _cost(command, env)
    assert child.returncode != 0 and _digests(home) == whole
    ratios = ours.seconds / floor.seconds, ours.cpu_seconds / floor.cpu_seconds
    sizes = ours.megabytes, left, sum(map(len, whole.values())) / 1e6
    return [len(roots), _megabytes(transcripts), each, ours.seconds, *ratios, again.seconds, *sizes]


def _capture_rows(user: Path, project: Path) -> list[list[object]]:
    """Time a turn's hook, in turns, in a new transcript and at the end of one made of the real ones."""
    home, sources = user / "capture" / ".dsh", iter(sorted((user / ".claude").rglob("*.jsonl")))
    home.parent.mkdir()

    def turn(transcript: Path) -> float:
        about = {"timestamp": timestamp(), "sessionId": transcript.stem, "cwd": str(project)}
        with transcript.open("a", encoding="utf-8") as file:
            for role, text in (("user", "Why is the build slow?"), ("assistant", ANSWER)):
                record = {"type": role, "uuid": str(uuid4()), "message": {"role": role, "content": text}}
                print(json.dumps(record | about), file=file)
        payload = {"hook_event_name": "Stop", "session_id": transcript.stem, "cwd": str(project)}
        payload |= {"transcript_path": str(transcript), "last_assistant_message": ANSWER}
        options = {"input": json.dumps(payload).encode(), "env": clean_env(home), "capture_output": True}
        return milliseconds(lambda: subprocess.run([*MEMIDX, "hook", "claude-code"], **options))

    first: dict[Path, list[float]] = {}
    for megabytes in TRANSCRIPT_MEGABYTES:
        transcript = user / "capture" / f"{uuid4()}.jsonl"
        with transcript.open("wb") as file:
            while file.tell() < megabytes * 1e6:
                file.write(next(sources).read_bytes().rstrip() + b"\n")
        first[transcript] = [turn(transcript)]
        while any((home / "memidx" / "unread").iterdir()):
            first[transcript].append(turn(transcript))
    later = zip(*([turn(transcript) for transcript in first] for _ in range(TURNS)), strict=True)
    assert not last_failures(str(home))
    digests = _digests(home)
    return [
        [x.stat().st_size / 1e6, len(digests[f"{x.stem}.md"]) / 1e6, len(first[x]), max(first[x]), median]
        for x, median in zip(first, map(statistics.median, later), strict=True)
    ]


def run(bench: Bench) -> None:
    if not (bench.data / "conversations").is_dir() or sys.platform != "linux":
        bench.note("Importing was not measured: it needs Linux, and the sample conversations.")
        return
    imports, captures = [], []
    for projects in PROJECTS:
        user = bench.scratch / f"importing-{projects}"
        roots = _lay_out(bench, user, projects)
        imports.append(_import_row(bench, user, roots))
        if projects == 1:
            captures = _capture_rows(user, roots[0])
        shutil.rmtree(user)
    columns = ("projects", "transcripts, MB", "conversations in each", "s", "× `json.loads`", "× in CPU time")
    columns += ("again, s", "memory, MB", "left on disk, MB", "of which digests")
    bench.table("Importing and indexing conversations", columns, imports)
    bench.note("Each import was also killed a third of the way and repeated, and left the same digests.")
    columns = ("transcript, MB", "digest, MB", "hooks to catch up", "the slowest, ms", "then each turn, ms")
    bench.table("Capturing a turn (a new process each)", columns, captures)
