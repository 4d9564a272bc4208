"""Runs the benchmarks and prints one report in Markdown."""

import compileall
import os
import platform
import sqlite3
import tempfile
from importlib import import_module
from pathlib import Path

import click

import memidx
from benchmarks.harness import Bench

RESULTS = "## Results"
MODULES = (
    "find",
    "commands",
    "search",
    "retrieval",
    "neighbours",
    "recall",
    "conversations",
    "secrets",
    "audit",
    "mcp",
    "hooks",
    "importing",
    "panel",
    "merges",
    "outdated",
    "extremes",
)


@click.command(help=__doc__)
@click.argument("modules", nargs=-1, type=click.Choice(MODULES))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="MEMIDX_TEST_DATA",
    default=Path(__file__).parents[2] / "shared" / "data",
    help="The folder with facts.jsonl.xz and retrieval/.",
)
@click.option("--sizes", default="1000,100000,1000000", show_default=True, help="Numbers of facts.")
@click.option("--seed", default=1, show_default=True)
@click.option(
    "--output",
    type=click.Path(exists=True, path_type=Path),
    help=f"A page whose text after {RESULTS!r} becomes the report.",
)
def main(modules: tuple[str, ...], data: Path, sizes: str, seed: int, output: Path | None) -> None:
    compileall.compile_dir(Path(memidx.__file__).parent, quiet=1)
    os.environ["MEMIDX_LANG"] = "en"
    with tempfile.TemporaryDirectory(prefix="memidx-bench-") as scratch:
        bench = Bench(data, Path(scratch).resolve(), sorted(map(int, sizes.split(","))), seed)
        bench.note(
            f"Seed {seed}; {platform.system()} on {platform.machine()}, {os.cpu_count()} cores; "
            f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}."
        )
        for name in modules or MODULES:
            import_module(f"benchmarks.{name}").run(bench)
            os.sync()  # or the next one would wait for this one's writes
    if output:
        method = output.read_text(encoding="utf-8").partition(RESULTS)[0]
        output.write_text(method + "\n\n".join([RESULTS, *bench.report]) + "\n", encoding="utf-8")
        if bench.chart:
            output.with_suffix(".svg").write_text(bench.chart, encoding="utf-8")


main()
