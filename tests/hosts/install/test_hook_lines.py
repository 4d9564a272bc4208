"""Each host's hook command, inside the wrapper that the host puts around it, in sh and in PowerShell."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from memidx.core.text import BOM
from memidx.hosts import doctor
from memidx.hosts.install import changes, commands, shells, wrappers
from memidx.hosts.install.installer import Target
from memidx.hosts.registry import installer_of
from tests.support import ROOT, read, write

HOSTS = ("claude-code", "codex", "gemini", "cursor", "copilot", "vscode", "qwen")
PWSH = shutil.which("pwsh") or shutil.which("pwsh", path=str(ROOT / ".hosts" / "powershell" / "bin"))
PAYLOAD = json.dumps({"prompt": 'it\'s $(touch ran) `touch ran` "记忆" \\'}, ensure_ascii=False)
SYSTEMS = [
    pytest.param(False, id="sh"),
    pytest.param(True, id="powershell", marks=pytest.mark.skipif(not PWSH, reason="needs PowerShell")),
]
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in for memidx is a shell script")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """A `memidx` on the PATH, in a folder with an awkward name, that prints its arguments and its input."""
    path = write(tmp_path / "it's ‘my’ $(记忆) & `n" / "memidx", '#!/bin/sh\nprintf "%s\\n" "$@"; cat\n')
    path.chmod(0o755)
    folders = [str(path.parent), os.defpath, *([os.path.dirname(PWSH)] if PWSH else [])]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    for name in ("POWERSHELL_TELEMETRY_OPTOUT", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    if PWSH and (dotnet := ROOT / ".hosts" / "powershell" / "lib" / "dotnet").is_dir():
        monkeypatch.setenv("DOTNET_ROOT", str(dotnet))
    monkeypatch.setattr(commands, "MEMIDX", (str(path),))
    return path


def installed_line(host, target):
    settings = json.loads(installer_of(host).edits(target)[-1].add(""))
    item = next(iter(settings["hooks"].values()))[0]
    return item.get("hooks", [item])[0]["command"]


def outcomes(runner, line, windows, folder):
    for launch in wrappers.launches(runner, line, PAYLOAD, windows):
        done = subprocess.run(
            launch.command, input=launch.stdin, cwd=folder, capture_output=True, encoding="utf-8", timeout=60
        )
        yield done.returncode, done.stdout.replace(BOM, "").splitlines(), done.stderr


@pytest.mark.parametrize("windows", SYSTEMS)
@pytest.mark.parametrize("shared", [False, True], ids=["user", "project"])
@pytest.mark.parametrize(("host", "runner"), [*zip(HOSTS, HOSTS, strict=True), ("claude-code", "cursor")])
def test_the_payload_arrives_as_text(host, runner, shared, windows, program, project, monkeypatch):
    if windows and shared and host == "qwen":
        pytest.skip("Qwen Code runs a project's hooks in cmd.exe")
    monkeypatch.setattr(commands, "WINDOWS", windows)
    target = Target(str(project / "it's ‘a’ home"), str(project) if shared else None)
    arguments = ["hook", host] if shared else ["hook", host, "--home", target.home]
    for outcome in outcomes(runner, installed_line(host, target), windows, project):
        assert outcome == (0, [*arguments, PAYLOAD], "")
    assert not list(project.iterdir())


@pytest.mark.parametrize("windows", SYSTEMS)
@pytest.mark.parametrize("shared", [False, True], ids=["user", "project"])
@pytest.mark.parametrize("runner", ["gemini", "cursor"])
def test_without_memidx_the_line_is_silent(runner, shared, windows, program, project, home, monkeypatch):
    monkeypatch.setattr(commands, "WINDOWS", windows)
    program.unlink()
    line = installed_line(runner, Target(str(home), str(project) if shared else None))
    for outcome in outcomes(runner, line, windows, project):
        assert outcome == (0, [], "")


@pytest.mark.parametrize("host", HOSTS)
def test_a_projects_files_are_the_same_whichever_system_wrote_them(host, project, home, monkeypatch):
    def written(windows):
        monkeypatch.setattr(commands, "WINDOWS", windows)
        return [edit.add("") for edit in installer_of(host).edits(Target(str(home), str(project)))]

    assert written(True) == written(False)
    assert not any(operator in shells.powershell_line([sys.executable]) for operator in ("||", "&&", "??"))


def test_doctor_finds_a_line_that_runs_but_gets_no_payload_from_cursor(home, project, monkeypatch):
    monkeypatch.chdir(project)
    target = Target(str(home))
    changes.install("cursor", installer_of("cursor").edits(target), target)
    path = home.parent / ".cursor" / "hooks.json"
    write(path, read(path).replace('"{ ', '"').replace('; }"', '"'))
    (problem,) = (x for x in doctor.examine(str(home)) if x.status == "problem")
    assert problem.subject == "cursor" and "memidx install cursor" in problem.fix
