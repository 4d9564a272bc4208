"""Questions about real past conversations: how often the answer comes back and how fast, beside two peers."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import anyio
from mcp import StdioServerParameters

from benchmarks import mcp
from benchmarks.harness import MEMIDX, Bench, against_baseline, clean_env, milliseconds
from benchmarks.retrieval import MODEL, bm25s_searcher
from memidx import Memory
from memidx.agent import tools
from memidx.core.fact import Fact, format_fact, format_id
from memidx.core.search_reply import REPLY_BYTES
from memidx.index.search.vocabulary import FUNCTION_WORDS

PEER = "agent-chat-reader"
TOP = 5
PEER_KEYWORDS = 3


class Reply(NamedTuple):
    text: str
    sessions: list[str]  # best first


class History(NamedTuple):
    """The conversations as their host keeps them, and a home into which they were imported."""

    transcripts: Path
    project: Path
    home: Path

    def run(self, *command: str) -> str:
        done = subprocess.run(
            command, cwd=self.project, env=clean_env(self.home), capture_output=True, check=True
        )
        return done.stdout.decode()


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def imported(data: Path, scratch: Path, full_size: bool = False) -> History:
    """Lay the conversations out under a throw-away user's folder, and import them."""
    history = History(scratch / "user" / ".claude", scratch.resolve() / "project", scratch / "user" / ".dsh")
    (history.project / ".git").mkdir(parents=True)
    runpy.run_path(str(data / "lay_out.py"))["lay_out"](history.transcripts, [history.project], full_size)
    with Memory(history.project, history.home) as memory:
        memory.config_set("timer.enabled", False)
        memory.import_conversations(history.transcripts)
    return history


def memidx_reply(memory: Memory, question: str) -> Reply:
    text = tools.call(memory, "memory_search", {"query": question}).text
    return Reply(text, re.findall(r"(?m)^\[conversation (\S+)\]", text))


def bm25s_replier(memory: Memory) -> Callable[[str], Reply]:
    """Return bm25s over whole turns with their commands. Its reply is the best turns, cut to size."""
    turns = memory.turns(10**6)
    texts = ["\n".join(f"{step.text} {step.error}" for step in turn.steps) for turn in turns]
    searcher = bm25s_searcher(texts, 20)

    def reply(question: str) -> Reply:
        best = searcher(question)
        return Reply(_cut("\n".join(texts[n] for n in best)), [turns[n].session for n in best])

    return reply


def peer_keywords(question: str) -> list[str]:
    """Return the question's longest words: the peer takes keywords, all of which must be there."""
    words = [word for word in re.findall(r"[\w-]+", question.lower()) if word not in FUNCTION_WORDS]
    return sorted(words, key=len, reverse=True)[:PEER_KEYWORDS]


def _cut(text: str) -> str:
    return text.encode()[:REPLY_BYTES].decode(errors="ignore")


def shares(questions: Sequence[dict], reply_to: Callable[[str], Reply]) -> list[float]:
    """Return how often the right conversation is first, is among the first five, and the answer is there."""

    def plain(text: str) -> str:
        return " ".join(text.lower().split())

    results = []
    for question in questions:
        reply = reply_to(question["q"])
        is_right = [session in question["sessions"] for session in dict.fromkeys(reply.sessions)]
        results.append(
            (any(is_right[:1]), any(is_right[:TOP]), plain(question["answer"]) in plain(reply.text))
        )
    return [float(mean(column)) for column in zip(*results, strict=True)]


def run(bench: Bench) -> None:
    data = bench.data / "conversations"
    history, questions = (
        imported(data, bench.scratch / "conversations", True),
        read_lines(data / "questions.jsonl"),
    )
    if not (peer := shutil.which(PEER, path=os.path.dirname(sys.executable))):
        bench.note(f"{PEER} is not installed, so it is not measured.")
    _indexing(bench, history, peer)
    _answers(bench, history, questions, peer)
    _times(bench, history, [question["q"] for question in questions], peer, data)


def _indexing(bench: Bench, history: History, peer: str | None) -> None:
    started = time.perf_counter()
    for path in history.transcripts.rglob("*.jsonl"):
        with path.open("rb") as lines:
            for line in lines:
                json.loads(line)
    parsing = (time.perf_counter() - started) * 1000
    shutil.rmtree(history.home / "memidx" / "index", ignore_errors=True)
    runs = {"memidx, from its digests": ([*MEMIDX, "search", "hook"], history.home / "memidx" / "index")}
    if peer:
        runs[PEER] = [peer, "--find", "hook"], history.home.parent / ".cache"
    rows = []
    for name, (command, folder) in runs.items():
        taken = milliseconds(lambda command=command: history.run(*command))
        megabytes = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
        rows.append((name, taken, taken / parsing, megabytes))
    columns = ["", "ms", "times `json.loads` of the transcripts", "MB"]
    bench.table("Conversations: the first question, which builds the index", columns, rows)


def _answers(bench: Bench, history: History, questions: Sequence[dict], peer: str | None) -> None:
    def peer_reply(question: str) -> Reply:
        text = history.run(peer, "--find", *peer_keywords(question))
        return Reply(_cut(text), re.findall(r"(?m)^\[CLAUDE\] (\S+)", text))

    with Memory(history.project, history.home) as memory:
        rows = [["memidx", *shares(questions, lambda question: memidx_reply(memory, question))]]
        rows.append(["bm25s, whole turns", *shares(questions, bm25s_replier(memory))])
    if peer:
        rows.append([f"{PEER}, the {PEER_KEYWORDS} longest words", *shares(questions, peer_reply)])
    if find_spec("onnxruntime"):
        with Memory(history.project, history.home, config={"semanticModel": MODEL}) as memory:
            rows.append([f"memidx with {MODEL}", *shares(questions, lambda x: memidx_reply(memory, x))])
    columns = ["", "right conversation first", "in the top 5", f"the answer is in {REPLY_BYTES:,} bytes"]
    bench.table(f"Conversations: {len(questions)} questions", columns, rows)


def _times(bench: Bench, history: History, questions: list[str], peer: str | None, data: Path) -> None:
    asked = cycle(questions)

    def memidx_rows(name: str) -> list[tuple]:
        new_process = against_baseline(lambda: history.run(*MEMIDX, "search", next(asked)))
        ours, empty = anyio.run(_over_mcp, history, questions)
        return [(f"{name}, a new process", *new_process), (f"{name}, over MCP", ours, ours / empty)]

    rows = memidx_rows("memidx")
    facts = read_lines(data / "facts.jsonl")
    lines = (
        format_fact(Fact(" ".join(x["text"].split()), format_id(n), x["topic"]))
        for n, x in enumerate(facts, 1)
    )
    (history.project / ".dsh-memory").mkdir(exist_ok=True)
    (history.project / ".dsh-memory" / "MEMORY.md").write_text("\n".join(lines), encoding="utf-8")
    rows += memidx_rows(f"memidx with {len(facts)} facts as well")
    if peer:
        taken = against_baseline(lambda: history.run(peer, "--find", *peer_keywords(next(asked))))
        rows.append((f"{PEER}, a new process", *taken))
    with Memory(history.project, history.home) as memory:
        reply_to = bm25s_replier(memory)
    rows.append(
        ("bm25s, loaded in the caller", mean(milliseconds(lambda x=x: reply_to(x)) for x in questions), "")
    )
    columns = ["", "ms", "times the start-up floor, or an empty tool"]
    bench.table("Conversations: one question", columns, rows)


async def _over_mcp(history: History, questions: Sequence[str]) -> list[float]:
    """Return the median milliseconds of a search, and of a call of an empty tool."""
    servers = [
        StdioServerParameters(command=command, args=args, cwd=history.project, env=clean_env(history.home))
        for command, *args in ([*MEMIDX, "mcp"], [sys.executable, "-c", mcp.EMPTY_SERVER])
    ]
    async with mcp.connected(servers[0]) as (ours, _), mcp.connected(servers[1]) as (empty, _):
        searches = [("memory_search", {"query": question}) for question in questions]
        return await mcp.medians((ours, searches), (empty, [("nothing", {})] * len(questions)))
