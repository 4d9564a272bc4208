"""`memidx mcp` beside @modelcontextprotocol/server-memory, both through the official SDK's client."""

import json
import os
import shutil
import statistics
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters

from benchmarks.harness import MEMIDX, Bench, Layout, peak_megabytes

PEER = "@modelcontextprotocol/server-memory"
MOST_FACTS = 100_000  # the peer reads its whole file on each call
QUERIES, SAVES, STARTS = 70, 28, 9
TURN = 14  # calls to one server before the next has its turn
EMPTY_SERVER = """
from mcp.server import MCPServer
server = MCPServer("empty", log_level="ERROR")
server.tool(name="nothing")(lambda: "")
server.run()
"""

Call = tuple[str, dict[str, Any]]


def run(bench: Bench) -> None:
    modules = Path(
        os.environ.get("MEMIDX_TEST_NODE_MODULES", Path(__file__).parents[1] / ".hosts/node_modules")
    )
    package, node = modules / PEER, shutil.which("node")
    if not (node and package.is_dir() and sys.platform == "linux"):
        bench.note(f"The MCP benchmark needs Linux, Node and `npm install --prefix .hosts {PEER}`.")
        return
    version = json.loads((package / "package.json").read_text())["version"]
    for facts in (size for size in bench.sizes if size <= MOST_FACTS):
        layout = bench.layout(facts)
        graph = _write_graph(layout, bench.scratch / f"graph-{facts}.jsonl")
        ours = _server(layout, *MEMIDX, "mcp")
        peer = _server(layout, node, str(package / "dist" / "index.js"), MEMORY_FILE_PATH=str(graph))
        rows = anyio.run(_compare, layout, ours, peer)
        columns = ["", "memidx", f"server-memory {version}", "times better"]
        bench.table(f"Over MCP, {facts:,} facts", columns, [(x, a, b, b / a) for x, a, b in rows])
        empty = _server(layout, sys.executable, "-c", EMPTY_SERVER)
        bench.table(
            f"Starting the MCP server, {facts:,} facts",
            ["median ms until", "memidx", "an empty SDK server", "ratio"],
            [(x, a, b, a / b) for x, a, b in anyio.run(_starts, ours, empty)],
        )


def _write_graph(layout: Layout, path: Path) -> Path:
    """An entity for each topic of each project, with the facts as its observations."""
    entities: dict[tuple[str, str], list[str]] = {}
    for fact in layout.facts:
        entities.setdefault((fact.project, fact.topic), []).append(fact.text)
    rows = (
        {"type": "entity", "name": f"{project}/{topic}", "entityType": "topic", "observations": texts}
        for (project, topic), texts in entities.items()
    )
    path.write_text("\n".join(json.dumps(row, ensure_ascii=False) for row in rows), encoding="utf-8")
    return path


def _server(layout: Layout, command: str, *args: str, **env: str) -> StdioServerParameters:
    return StdioServerParameters(command=command, args=list(args), cwd=layout.project, env=layout.env | env)


def _children() -> set[str]:
    return {pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()}


@asynccontextmanager
async def connected(server: StdioServerParameters) -> AsyncIterator[tuple[Client, str]]:
    """The client, and the server's process id."""
    before = _children()
    async with Client(server, mode="legacy") as client:
        await client.list_tools()
        (pid,) = _children() - before
        yield client, pid


async def _timed(client: Client, call: Call) -> float:
    started = time.perf_counter()
    result = await client.call_tool(*call)
    elapsed = (time.perf_counter() - started) * 1000
    if result.is_error:
        raise RuntimeError(f"{call}: {result.content}")
    return elapsed


async def medians(*series: tuple[Client, list[Call]]) -> list[float]:
    """The series take turns, so a busy spell slows all. Each one's first call loads, and is not counted."""
    times: list[list[float]] = [[] for _ in series]
    for start in range(0, len(series[0][1]), TURN):
        for taken, (client, calls) in zip(times, series, strict=True):
            taken += [await _timed(client, call) for call in calls[start : start + TURN]]
    return [statistics.median(taken[1:]) for taken in times]


async def _compare(
    layout: Layout, ours: StdioServerParameters, peer: StdioServerParameters
) -> list[tuple[str, float, float]]:
    queries = [keywords for _, keywords in layout.queries[:QUERIES]]
    notes = {f"note-{n}": f"Benchmark note {n}: the cache key must not hold the date." for n in range(SAVES)}
    entities = [{"name": name, "entityType": "topic", "observations": [x]} for name, x in notes.items()]
    saved = layout.project / ".dsh-memory"
    originals = {path: path.read_bytes() for path in (saved / "MEMORY.md", saved / "runs.jsonl")}
    async with connected(ours) as (client, pid), connected(peer) as (peer_client, peer_pid):
        read, search, peer_search = await medians(
            (client, [("memory_read", {"keywords": x, "scope": "all"}) for x in queries]),
            (client, [("memory_search", {"query": x, "scope": "all"}) for x in queries]),
            (peer_client, [("search_nodes", {"query": x}) for x in queries]),
        )
        save, peer_save = await medians(
            (client, [("memory_save", {"topic": name, "content": x}) for name, x in notes.items()]),
            (peer_client, [("create_entities", {"entities": [x]}) for x in entities]),
        )
        megabytes = peak_megabytes(pid), peak_megabytes(peer_pid)
    for path, data in originals.items():  # other benchmarks share the layout
        path.write_bytes(data)
    return [
        ("`memory_read`, keywords, all projects (median ms)", read, peer_search),
        ("`memory_search`, all projects (median ms)", search, peer_search),
        ("`memory_save` (median ms)", save, peer_save),
        ("peak memory (MB)", *megabytes),
    ]


async def _starts(
    ours: StdioServerParameters, empty: StdioServerParameters
) -> list[tuple[str, float, float]]:
    async def start(server: StdioServerParameters, call: Call) -> tuple[float, float]:
        started = time.perf_counter()
        async with connected(server) as (client, _):
            ready = (time.perf_counter() - started) * 1000
            return ready, ready + await _timed(client, call)

    runs = [
        (*await start(ours, ("memory_read", {})), *await start(empty, ("nothing", {}))) for _ in range(STARTS)
    ]
    ready, answered, empty_ready, empty_answered = map(statistics.median, zip(*runs, strict=True))
    return [
        ("the tools are listed", ready, empty_ready),
        ("the first call is answered", answered, empty_answered),
    ]
