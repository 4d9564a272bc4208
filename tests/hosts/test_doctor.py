"""`memidx doctor` finds each fault, and its mend works."""

import json
import os
import shlex
import sys

import pytest

from memidx.hosts import doctor
from memidx.hosts.hook_failures import record_failure
from memidx.hosts.install import changes, commands, jsonc
from memidx.hosts.install.installer import Probe, Target
from memidx.hosts.registry import installer_of
from tests.support import git, read, write


@pytest.fixture
def examine(home, project, monkeypatch):
    monkeypatch.chdir(project)
    return lambda subject: [check for check in doctor.examine(str(home)) if check.subject == subject]


@pytest.fixture
def install(home):
    def run(host, project=None):
        target = Target(str(home), project and str(project))
        changes.install(host, installer_of(host).edits(target), target)

    return run


def test_a_new_user_is_told_to_install_and_the_project_stays_clean(cli, project):
    assert "memidx install HOST" in cli("doctor").stdout
    assert not list(project.iterdir())


def test_it_says_what_is_installed_where_and_that_it_runs(cli, install, home, project):
    git(project, "init")
    install("dsh")
    install("git", project)
    install("opencode")
    install("cursor", project)
    report = cli.json(
        "doctor", env={"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    )
    checks = {check["subject"]: check for check in report["checks"]}
    assert report["ok"] and {check["status"] for check in report["checks"]} == {"ok"}
    assert {"dsh", "git", "opencode", "cursor", "index", "journal", "hooks", "timer"} < checks.keys()
    assert checks["cursor"]["project"] == str(project) and "gemini" not in checks
    assert str(home.parent / ".config" / "opencode" / "plugins" / "memidx.js") in checks["opencode"]["paths"]


def test_a_python_that_is_gone_is_a_problem_which_the_printed_command_mends(
    cli, install, project, monkeypatch
):
    monkeypatch.setattr(commands, "MEMIDX", (str(project / "old" / "python"), "-m", "memidx"))
    install("claude-code")
    problems = [check for check in cli.json("doctor", status=1)["checks"] if check["status"] == "problem"]
    assert len(problems) == 2 and "was not found" in problems[0]["message"]
    cli(*shlex.split(problems[0]["mend"].split("`")[1])[1:])
    assert "claude-code: Installed, and its commands run." in cli("doctor").stdout


def test_it_runs_no_command_out_of_a_cloned_projects_files(examine, install, project, monkeypatch):
    install("claude-code", project)
    path, marker = project / ".claude" / "settings.json", project / "ran"
    write(path, read(path).replace("memidx hook", f"echo > {marker.as_posix()}; memidx hook"))
    monkeypatch.setenv("PATH", os.defpath)
    checks = examine("claude-code")
    assert any("changed by hand" in check.message for check in checks) and not marker.exists()
    assert any("PATH" in check.fix for check in checks)


def test_parts_that_were_lost_are_named(examine, install, home):
    install("cursor")
    (home.parent / ".cursor" / "mcp.json").unlink()
    [check] = examine("cursor")
    assert check.status == "problem" and "mcp.json is missing" in check.message
    write(home.parent / ".cursor" / "hooks.json", "{}")
    assert "no longer" in examine("cursor")[0].message
    write(home.parent / ".cursor" / "hooks.json", "{")
    assert "line 1" in examine("cursor")[0].message


def test_hooks_that_the_host_will_not_run_are_pointed_out(examine, install, home, monkeypatch):
    monkeypatch.setattr(doctor, "_probe_failure", lambda _: None)
    install("codex")
    install("claude-code")
    path = home.parent / ".claude" / "settings.json"
    write(path, jsonc.put(read(path), ("disableAllHooks",), True))
    assert "/hooks" in examine("codex")[0].fix and "disableAllHooks" in examine("claude-code")[0].fix


def test_a_command_that_hangs_or_crashes_is_given_its_cause(monkeypatch):
    assert doctor._probe_failure(Probe([sys.executable, "-c", "import no_such"], "x")).endswith("'no_such'")
    monkeypatch.setattr(doctor, "PROBE_SECONDS", 0.2)
    assert "no answer in" in doctor._probe_failure(
        Probe([sys.executable, "-c", "import time; time.sleep(60)"], "x")
    )


def test_a_damaged_index_is_repaired_and_a_hand_edit_is_only_a_warning(examine, memory, memory_file, home):
    memory.save("tabs", "Use tabs.")
    memory.rebuild()
    memory.close()
    write(memory_file, read(memory_file).replace("Use tabs.", "Use spaces."))
    [index] = (home / "memidx" / "index").glob("*.db")
    with index.open("r+b") as file:
        file.seek(8192)
        file.write(b"\xff" * 8192)
    assert [check.status for check in examine("index") + examine("index")] == ["warning", "ok"]
    [journal] = examine("journal")
    assert (journal.status, journal.paths) == ("warning", (str(memory_file),))


def test_a_memory_file_that_cannot_be_read_is_a_problem(examine, memory, memory_file):
    memory.save("tabs", "Use tabs.")
    memory_file.write_bytes("- 记忆".encode("gbk"))
    [check] = examine("journal")
    assert check.status == "problem" and "UTF-8" in check.message


def test_the_last_hook_and_timer_failures_are_shown(cli, home):
    record_failure(str(home), "codex", "Stop", "the disk is full")
    state = {"lastRun": "2026-10-01T02:00:00.000Z", "lastResult": "error", "lastError": "no room"}
    write(home / "memory" / "timer-state.json", json.dumps(state | {"consecutiveFailures": 2}))
    shown = cli("doctor", status=1).stdout
    assert all(text in shown for text in ("codex Stop", "the disk is full", "no room", "memidx maintain"))


def test_a_wrong_setting_is_reported_along_with_the_rest(cli, home):
    write(home / "memidx" / "config.toml", "maxChars = 'many'")
    checks = {check["subject"]: check for check in cli.json("doctor", status=1)["checks"]}
    assert "maxChars" in checks["settings"]["message"] and "hosts" in checks


@pytest.mark.parametrize(
    ("host", "name", "switch_off"),
    [
        ("codex", ".codex/config.toml", lambda x: x.replace("\ncommand =", "\nenabled = false\ncommand =")),
        (
            "opencode",
            ".config/opencode/opencode.json",
            lambda x: jsonc.put(x, ("mcp", "memidx", "enabled"), False),
        ),
        ("dsh", ".dsh/cordis.patch.yml", lambda x: x + "- id: memidx\n  disabled: true\n"),
    ],
)
def test_a_host_in_which_memidx_is_switched_off_is_not_called_ok(host, name, switch_off, cli, examine, home):
    cli("install", host)
    path = write(home.parent / name, switch_off(read(home.parent / name)))
    assert any(check.status == "warning" and str(path) in check.fix for check in examine(host))
