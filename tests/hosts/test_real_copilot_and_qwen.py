"""Copilot CLI and Qwen Code for real, judged by what their model is sent and what is stored."""

import json
import os
import sys

import pytest

from memidx.agent.tools import rules
from memidx.hosts.hook_failures import last_failures
from memidx.hosts.transcripts import reader_for, transcripts_at
from memidx.texts import t
from tests.hosts.anthropic_mock import Say, Use
from tests.hosts.install.clis import SLOW_CLIS, Agent
from tests.hosts.install.providers import Provider
from tests.hosts.test_real_briefing import ABOUT_ERROR, ABOUT_FILE, ADDED, RULE
from tests.hosts.transcripts.samples import story
from tests.support import git, read, write

pytestmark = pytest.mark.host

QUESTION, ABOUT_PROMPT = "Why is the hangar door stuck?", "The hangar door gets stuck in frost."
READ = {
    "copilot": lambda path: Use("view", {"path": str(path)}),
    "qwen": lambda path: Use("read_file", {"file_path": str(path)}),
}
LOADED = {
    "copilot": ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md"),
    "qwen": ("AGENTS.md", "QWEN.md"),
}
FAIL = {
    "copilot": Use("bash", {"command": "ls no-such-zeppelin", "description": "List"}),
    "qwen": Use("run_shell_command", {"command": "ls no-such-zeppelin"}),
}


@pytest.mark.parametrize("host", SLOW_CLIS)
def test_facts_arrive_once_tools_work_and_the_conversation_is_kept(
    host, home, project, memory, memory_file, cli
):
    if SLOW_CLIS[host].path is None:
        pytest.skip("needs the CLIs that .ci/install-hosts fetches")
    git(project, "init")
    memory.config_set("remindAfterToolWrites", 1)
    memory.save("git", RULE)
    for topic, text in (("locks", ABOUT_FILE), ("generator", ABOUT_ERROR), ("hangar", ABOUT_PROMPT)):
        memory.archive(memory.save(topic, text).id)
    stated = [f"Always water plant number {n} first." for n in range(len(LOADED[host]))]
    for number, (name, text) in enumerate(zip(LOADED[host], stated, strict=True)):
        memory.save(f"plant-{number}", text)
        write(project / name, f"- {text}\n")
    with Provider() as provider:
        agent = Agent(SLOW_CLIS[host], home.parent, project, provider)
        cli("install", host, "--allow-tools")
        if host == "copilot":  # it runs these hooks too, so each event comes three times
            cli("install", "vscode")
            cli("install", "claude-code", "--project")
            write(home.parent / ".copilot" / "config.json", json.dumps({"trustedFolders": [str(project)]}))
            agent.env["PATH"] += os.pathsep + os.path.dirname(sys.executable)

        def counts(*texts):
            return [tuple(map(provider.shown(n).count, texts)) for n in range(len(provider.requests))]

        save = Use(f"{agent.cli.prefix}memory_save", {"topic": "tool", "content": "Use pnpm 包."})
        steps = [READ[host](write(project / "pool.py", "pass\n")), FAIL[host], save]
        agent.talk("构建?", *steps, agent.cli.write(project / "a.txt"), Say("Built."))
        assert "memory_read_page" in json.dumps(provider.requests[0].body["tools"])
        assert counts(rules().splitlines()[-1], RULE, ABOUT_FILE, ABOUT_ERROR, t("sessions.reminder")) == [
            (1, 1, 0, 0, 0),
            (1, 1, 1, 0, 0),
            (1, 1, 1, 1, 0),
            (1, 1, 1, 1, 0),
            (1, 1, 1, 1, 1),
        ]
        assert set(counts(*stated)[0]) == {1}
        assert "Use pnpm 包." in read(memory_file)
        memory.save("colour", ADDED)
        agent.talk(QUESTION, Say("Because."), resume=True)
        assert counts(rules().splitlines()[-1], RULE, ABOUT_FILE, ADDED, ABOUT_PROMPT) == [(1, 1, 1, 1, 1)]

    assert [(turn.user, turn.assistant) for turn in memory.turns()] == [
        (QUESTION, "Because."),
        ("构建?", "Built."),
    ]
    assert last_failures(home) == []
    reader = reader_for(host)
    (transcript,) = reader.on_machine()
    reading = reader.read(transcript)
    assert reader.of_session(reading.header.session, str(project)) == transcript
    assert list(transcripts_at(home.parent)) == [transcript]
    assert (reading.header.cwd, reading.skipped) == (str(project), 0)
    assert story(reading.events) == [
        ("prompt", "构建?"),
        (
            "command",
            "ls no-such-zeppelin",
            True,
            "ls: cannot access 'no-such-zeppelin': No such file or directory",
        ),
        ("file", str(project / "a.txt")),
        ("answer", "Built."),
        ("prompt", QUESTION),
        ("answer", "Because."),
    ]
