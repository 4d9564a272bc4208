import os
import subprocess
import sys
import zipfile

import memidx
from tests.support import ROOT


def test_the_wheel_works_outside_the_checkout(tmp_path, project):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        shipped = set(archive.namelist())
    sources = {x.relative_to(ROOT).as_posix() for x in (ROOT / "memidx").rglob("*.*") if x.suffix != ".pyc"}
    assert sources <= shipped

    def run(*args):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "MEMIDX_LANG": "zh"}
        done = subprocess.run(
            [sys.executable, *args], cwd=project, env=environment, capture_output=True, check=True
        )
        return done.stdout.decode()

    used = run("-c", "from memidx.texts import resource; print(resource('locale'), resource('migrations'))")
    assert used.count(str(tmp_path / "site")) == 2
    assert "保存到项目记忆" in run("-m", "memidx", "save", "tools", "Use pnpm.")
    assert "已索引" in run("-m", "memidx", "rebuild")
    assert "Use pnpm." in run("-m", "memidx", "search", "which package manager, pnpm?")


def test_a_search_imports_nothing_heavy(project):
    """The command starts anew each time, so what it imports is most of what it costs."""
    heavy = {
        "numpy",
        "pydantic",
        "rich",
        "sqlite_utils",
        "watchdog",
        "mcp",
        "pathlib",
        "dataclasses",
    }
    command = [sys.executable, "-X", "importtime", "-m", "memidx"]
    subprocess.run(
        [*command, "projects", "add", project.parent], cwd=project, capture_output=True, check=True
    )
    subprocess.run([*command, "rebuild"], cwd=project, capture_output=True, check=True)

    def imported(*args):
        log = subprocess.run(args, cwd=project, capture_output=True, text=True, check=True).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    anyway = imported(*command[:3], "-c", "import sqlite3, json, click")
    for args in (["find", "--all", "x"], ["read"]):
        assert (imported(*command, *args) - anyway) & heavy == set()
    assert "click" not in imported(*command, "find", "--all", "--json", "x")


def test_every_public_name_can_be_imported():
    assert [getattr(memidx, name).__name__ for name in memidx.__all__] == memidx.__all__
