"""A home that really is read-only, and a file system that really is full."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from memidx import Memory
from memidx.hosts.registry import hooks_of
from tests.support import MEMIDX, read

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's namespaces")

# Each command that only reads, and a part of what it must print.
READS = {
    "find pnpm": "Use pnpm",
    "find redis --all": "Use Redis",
    "search pnpm": "Use pnpm",
    "search redis --all": "Use Redis",
    "list": "Use pnpm",
    "read": "Use pnpm",
    "history": "Use pnpm",
    "conflicts --json": "Use yarn",
    "usage --all": "other",
    "verify --json": '"ok": true',
    "audit log": "Use Redis",
    "audit stats --by op": "conflict",
    "audit sql 'select content from entries'": "Use Redis",
    "page list": "Release",
    "page show Release": "Tag, then push",
    "recent": "Why so slow",
    "export": "Use pnpm",
    "projects list": "other",
    "config": "maxChars",
}
# One process runs them all, which spares starting Python for each.
RUN_ALL = """
import json, shlex, sys
from click.testing import CliRunner
from memidx.cli.group import make_group
runs = {line: CliRunner().invoke(make_group(), shlex.split(line)) for line in sys.argv[1:]}
print(json.dumps({line: [x.exit_code, x.output] for line, x in runs.items()}))
"""
MOUNTS = {
    "read-only": 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0"',
    "full": 'cp -a "$0" "$0.copy" && mount -t tmpfs -o size=4m tmpfs "$0" && cp -a "$0.copy/." "$0"'
    ' && rm -r "$0.copy" && { cat /dev/zero > "$0/filler" 2> /dev/null; true; }',
}


def run_where(folder, is_, command, cwd, input=""):
    """Runs the command in a mount namespace of its own, so that nothing else sees the mount."""
    unshare = ["unshare", "--mount", *["--map-root-user"] * bool(os.getuid()), "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*unshare, MOUNTS[is_], folder]).returncode:
        pytest.skip("needs the right to mount")
    script = f'{MOUNTS[is_]} && cd "$PWD" && exec "$@"'
    done = subprocess.run(
        [*unshare, script, folder, *command], cwd=cwd, input=input, capture_output=True, encoding="utf-8"
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


@pytest.fixture(autouse=True)
def _memories(project, tmp_path):
    (tmp_path / "other").mkdir()
    with Memory(project) as memory:
        memory.page_save("Release", "Tag, then push.", "execution")
        memory.save("packages", "Use pnpm.")
        memory.save("packages", "Use yarn.")
        memory.capture("earlier", "Why so slow?", "The cache.")
        memory.at(tmp_path / "other").save("cache", "Use Redis.")


@pytest.mark.parametrize("index", ["none", "stale"])
@pytest.mark.parametrize("state", MOUNTS)
def test_every_reading_command_works_when_the_home_takes_no_write(state, index, project, home, tmp_path):
    if index == "stale":
        with Memory(tmp_path / "other") as other:
            other.edit("m001", content="Use memcached.")
            other.rebuild()
            other.edit("m001", content="Use Redis.")
    done = run_where(home, state, [sys.executable, "-c", RUN_ALL, *READS], project)
    for line, (status, output) in json.loads(done.stdout).items():
        assert status == 0 and READS[line] in output, f"{line}: {output}"


@pytest.mark.parametrize("state", MOUNTS)
def test_hooks_recall_and_block_nothing_when_the_home_takes_no_write(state, project, home):
    for event in (x.event for x in hooks_of("claude-code").subscriptions):
        payload = {"hook_event_name": event, "session_id": "later", "cwd": str(project), "prompt": "Hello"}
        done = run_where(home, state, [*MEMIDX, "hook", "claude-code"], project, json.dumps(payload))
        assert (done.returncode, done.stderr) == (0, "")
        assert ("Why so slow" in str(json.loads(done.stdout))) == (event in ("SessionStart", "SubagentStart"))


@pytest.mark.parametrize(("state", "cause"), [("read-only", "Read-only"), ("full", "No space left")])
def test_a_write_names_the_folder_and_the_cause_and_a_project_still_takes_saves(
    state, cause, project, home, memory_file
):
    refused = run_where(home, state, [*MEMIDX, "save", "editor", "Use vim.", "--scope", "user"], project)
    assert refused.returncode == 1
    assert str(home / "memory") in refused.stderr
    assert cause in refused.stderr
    assert run_where(home, state, [*MEMIDX, "save", "editor", "Use vim."], project).returncode == 0
    assert "Use vim." in read(memory_file)


@pytest.mark.parametrize(
    "change", ["save editor vim", "archive m001", "delete m001", "undo", "forget m001 --yes"]
)
def test_a_full_project_keeps_its_files_whole(change, project, memory_file):
    folder = memory_file.parent
    shutil.copytree(folder, project / "before")
    script = f'"$@" {change}; echo "status $?"; diff -r -x filler before {folder}'
    done = run_where(folder, "full", ["sh", "-c", script, "sh", *MEMIDX], project)
    assert (done.stdout, "No space left" in done.stderr) == ("status 1\n", True)
