"""Helpers that many tests share."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("MEMIDX_TEST_DATA", ROOT.parent / "shared" / "data"))
MEMIDX = [sys.executable, "-m", "memidx"]
WINDOWS = sys.platform == "win32"

needs_data = pytest.mark.skipif(
    not DATA.is_dir(),
    reason="needs third-party sample data, which is not in the repository (MEMIDX_TEST_DATA)",
)


class Cli:
    """The real command, in a process of its own."""

    def __init__(self, cwd):
        self.cwd = cwd

    def __call__(self, *args, status=0, input=None, cwd=None, env=None):
        done = subprocess.run(
            [*MEMIDX, *map(str, args)],
            cwd=cwd or self.cwd,
            env=os.environ | (env or {}),
            input=input or "",
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)


def write(path, text):
    """Exactly these characters, with no newline translation."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def read(path):
    return path.read_bytes().decode()


def rename_over(new, path):
    """Saves as an editor does, which on Windows tries again while someone has the file open."""

    def replaced():
        try:
            os.replace(new, path)
        except PermissionError:
            if not WINDOWS:
                raise
        return not new.exists()

    eventually(replaced)


def delete_index(memory):
    """Deletes it under the open memory, or on Windows, which refuses that, after closing it."""
    if WINDOWS:
        memory.close()
    shutil.rmtree(memory.context.home.index_folder)


def journal_of(memory_file):
    return [json.loads(line) for line in read(memory_file.with_name("runs.jsonl")).split("\n") if line]


def git(cwd, *args, check=True):
    if WINDOWS and not shutil.which("git"):
        pytest.skip("needs a git for Windows")
    done = subprocess.run(["git", *map(str, args)], cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def eventually(condition, seconds=20):
    """Waits for something that another thread or process does; returns the condition's value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def lay_out_older_plugins(project, home):
    """Copies the older plugins' sample files into place; returns their expected answers."""
    samples = DATA / "older-plugins"
    places = {samples / "project" / "dot-dsh-memory": project / ".dsh-memory", samples / "home": home}
    for source, target in places.items():
        for file in filter(Path.is_file, source.rglob("*")):
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    return json.loads(read(samples / "expected.json"))
