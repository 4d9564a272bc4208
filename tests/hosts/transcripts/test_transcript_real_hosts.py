"""Each reader, on what its real host writes."""

import json
import os
import subprocess
import time
from importlib.util import find_spec

import pytest

from memidx.hosts.transcripts import reader_for, transcripts_at
from tests.hosts.anthropic_mock import Say, Use
from tests.hosts.dsh.test_host import ONLINE_ROWS
from tests.hosts.install.clis import CLIS, Agent
from tests.hosts.install.providers import Provider
from tests.hosts.transcripts.samples import story
from tests.support import git, write

pytestmark = pytest.mark.host

SHELLS = {
    "claude-code": lambda command: Use("Bash", {"command": command}),
    "codex": lambda command: Use("exec_command", {"cmd": command}),
    "gemini": lambda command: Use("run_shell_command", {"command": command}),
    "opencode": lambda command: Use("bash", {"command": command, "description": "x"}),
}
FORKS = {"claude-code": ["--continue", "--fork-session"], "opencode": ["--continue", "--fork"]}


@pytest.fixture(autouse=True)
def only_the_tests_home(home, monkeypatch):
    for name in set(os.environ) - {"PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "MEMIDX_HOME", "MEMIDX_LANG"}:
        monkeypatch.delenv(name)


@pytest.mark.parametrize("host", SHELLS)
def test_a_turn_and_then_a_resume_or_fork(host, home, project):
    cli = CLIS[host]
    if cli.path is None:
        pytest.skip("needs the CLIs that .ci/install-hosts fetches")
    allowed = ["--allowed-tools=run_shell_command"] if host == "gemini" else []
    cli = cli._replace(arguments=cli.arguments + allowed, resume=FORKS.get(host, cli.resume))
    git(project, "init")
    reader, shell = reader_for(host), SHELLS[host]
    with Provider() as provider:
        agent = Agent(cli, home.parent, project, provider)
        agent.talk("构建?", shell("echo hi"), shell("ls nope"), cli.write(project / "a.txt"), Say("Built."))
        (transcript,) = reader.on_machine()
        first = reader.read(transcript)
        assert reader.of_session(first.header.session, str(project)) == transcript
        assert list(transcripts_at(home.parent)) == [transcript]
        agent.talk("Why?", Say("Because."), resume=True)

    error = first.events[2].error
    assert "nope" in error and "\n" not in error
    assert story(first.events) == [
        ("prompt", "构建?"),
        ("command", "echo hi", False, ""),
        ("command", "ls nope", True, error),
        ("file", str(project / "a.txt")),
        ("answer", "Built."),
    ]
    assert (first.header.cwd, first.header.subagent, first.skipped) == (str(project), False, 0)
    assert first.header.scripted == (host != "gemini")  # which leaves no sign
    later = [("prompt", "Why?"), ("answer", "Because.")]
    by_key = {event.key: event for x in reader.on_machine() for event in reader.read(x).events}
    assert story(by_key.values()) == story(first.events) + later
    assert story(reader.read(transcript, first.position).events) == ([] if host in FORKS else later)


@pytest.mark.skipif(CLIS["claude-code"].path is None, reason="needs the CLIs that .ci/install-hosts fetches")
def test_a_prompt_typed_mid_turn_and_a_background_task_in_claude_code(home, project):
    streams = ["-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}

    def type_in(text):
        message = {"type": "user", "message": {"role": "user", "content": text}}
        print(json.dumps(message), file=claude.stdin, flush=True)

    def interject(_):
        type_in("And the docs")
        time.sleep(1)  # for the host to queue it
        return Use("Bash", {"command": "sleep 3", "run_in_background": True})

    with Provider() as provider:
        agent = Agent(CLIS["claude-code"], home.parent, project, provider)
        provider.script.extend([interject, Say("Started."), Say("It ended.")])
        with subprocess.Popen([agent.cli.path, *streams], cwd=project, env=agent.env, **pipes) as claude:
            type_in("Build it")
            for line in claude.stdout:
                if json.loads(line)["type"] == "result" and not provider.script:
                    claude.stdin.close()
    reader = reader_for("claude-code")
    assert story(reader.read(*reader.on_machine()).events) == [
        ("prompt", "Build it"),
        ("command", "sleep 3", None, ""),
        ("prompt", "And the docs"),
        ("answer", "Started."),
        ("wake", ""),
        ("answer", "It ended."),
    ]


@pytest.mark.skipif(not find_spec("deepseek_harness"), reason="needs the real host: the `dsh` extra")
def test_two_turns_in_dsh(home, project, tmp_path):
    from deepseek_harness import DeepSeekHarness

    offline = write(tmp_path / "offline.yml", json.dumps([{"id": x, "disabled": True} for x in ONLINE_ROWS]))
    options = {"dsh_home": str(home), "cwd": str(project), "api_key": "unused", "patches": (str(offline),)}
    options |= {"env": {"DSH_TELEMETRY_DISABLED": "1"}, "initialize_timeout_seconds": 120}
    failing = Use("edit", {"file_path": "b.txt", "old_string": "a", "new_string": "b"})
    steps = [Use("bash", {"command": "ls nope", "description": "x"}), failing]
    with Provider() as provider, DeepSeekHarness(base_url=provider.url, **options) as harness:
        provider.script.extend([*steps, Use("write", {"file_path": "a.txt", "content": "x"}), Say("Built.")])
        harness.run("构建?", session_id="s/1 é")
        harness.run("Why?", session_id="s/1 é")
    reader = reader_for("dsh")
    transcript = reader.of_session("s/1 é", str(project))
    assert reader.on_machine() == [transcript] == list(transcripts_at(home))
    reading = reader.read(transcript)
    assert (reading.header.session, reading.header.cwd, reading.skipped) == ("s/1 é", str(project), 0)
    assert [told[:3] for told in story(reading.events)] == [
        ("prompt", "构建?"),
        ("command", "ls nope", True),
        ("file", str(project / "a.txt")),
        ("answer", "Built."),
        ("prompt", "Why?"),
        ("answer", "Done."),
    ]
