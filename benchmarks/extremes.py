"""A server that follows 10,000 projects, and one very large MEMORY.md."""

import json
import subprocess
import sys

from benchmarks.harness import Bench, milliseconds
from memidx import Memory

_PROJECTS = 10_000
_SERVER = """
import json, sys, time
from pathlib import Path
started = time.perf_counter()
from memidx import Memory
memory = Memory(watch=True)
memory.read()
ready = time.perf_counter()
memory.find("warmup", "all")
first = time.perf_counter()
for query in json.load(sys.stdin):
    memory.find(query, "all")
with open("../p09999/.dsh-memory/MEMORY.md", "a") as file:
    file.write("- quokkas\\n")
edited = time.perf_counter()
while not memory.find("quokkas", "all"):
    time.sleep(0.001)
seen = time.perf_counter()
time.sleep(2)
cpu = time.process_time()
time.sleep(40)  # two of the slow sweeps
peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
idle = (time.process_time() - cpu) / 40 * 100
print(json.dumps([(ready - started) * 1000, (first - ready) * 1000, (seen - edited) * 1000, peak, idle]))
"""


def run(bench: Bench) -> None:
    _many_projects(bench)
    _one_large_file(bench)


def _many_projects(bench: Bench) -> None:
    facts = max(bench.sizes[-1], _PROJECTS)
    layout = (
        bench.layout(facts)
        if facts == 100 * _PROJECTS
        else bench.new_layout(facts, "many", facts // _PROJECTS)
    )
    queries = json.dumps([query for _, query in layout.queries]).encode()
    options = {"cwd": layout.project, "env": layout.env, "input": queries}
    done = subprocess.run([sys.executable, "-c", _SERVER], capture_output=True, check=True, **options)
    bench.table(
        f"A process that follows {_PROJECTS:,} projects, with {facts:,} facts",
        [
            "import to first read, ms",
            "first find in all, ms",
            "an edit elsewhere is seen, ms",
            "peak MB",
            "idle CPU, %",
        ],
        [json.loads(done.stdout)],
    )


def _one_large_file(bench: Bench) -> None:
    rows = []
    for facts in (6_500, 65_000):  # about 1 MB and 10 MB
        layout = bench.new_layout(facts, f"large-{facts}", facts)
        megabytes = (layout.project / ".dsh-memory" / "MEMORY.md").stat().st_size / 1e6
        Memory(None, layout.home).config_set("projectMaxBytes", 60_000_000)
        calls = {
            "read": lambda memory: memory.read(),
            "find": lambda memory: memory.find("cache timeout"),
            "save": lambda memory: memory.save("bench", "One more fact."),
            "find in all, after it": lambda memory: memory.at(None).find("cache timeout", "all"),
        }
        times = []
        for call in calls.values():
            with Memory(layout.project, layout.home) as memory:
                times.append(milliseconds(lambda call=call, memory=memory: call(memory)) / megabytes)
        rows.append([megabytes, *times])
    bench.table("One large MEMORY.md, with nothing cached: milliseconds for each MB", ["MB", *calls], rows)
