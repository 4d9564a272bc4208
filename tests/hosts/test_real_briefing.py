"""With default settings and a model that calls no memory tool, the facts reach it in each real CLI."""

import pytest

from tests.hosts.anthropic_mock import Say, Use
from tests.hosts.install.clis import CLIS, Agent
from tests.hosts.install.providers import Provider
from tests.hosts.install.test_real_agents import trust_hooks_in_codex
from tests.support import git, write

pytestmark = pytest.mark.host

RULE, ABOUT_FILE = "NEVER force-push to main.", "Hold no lock across an await in pool.py."
ABOUT_ERROR, ADDED = "On `cannot access no-such-zeppelin`, run the generator.", "Buttons are green."
READ = {
    "claude-code": lambda path: Use("Read", {"file_path": str(path)}),
    "codex": lambda path: Use("exec_command", {"cmd": f"cat {path.name}"}),
    "gemini": lambda path: Use("read_file", {"file_path": str(path)}),
    "opencode": lambda path: Use("read", {"filePath": str(path)}),
}
FAIL = {
    "claude-code": Use("Bash", {"command": "ls no-such-zeppelin"}),
    "codex": Use("exec_command", {"cmd": "ls no-such-zeppelin"}),
    "gemini": Use("run_shell_command", {"command": "ls no-such-zeppelin"}),
    "opencode": Use("bash", {"command": "ls no-such-zeppelin", "description": "List"}),
}


@pytest.mark.parametrize("host", CLIS)
def test_rules_changes_and_facts_about_files_and_errors_arrive_once(host, home, project, memory, cli):
    if CLIS[host].path is None:
        pytest.skip("needs the CLIs that .ci/install-hosts fetches")
    git(project, "init")
    memory.save("git", RULE)
    for topic, text in (("locks", ABOUT_FILE), ("generator", ABOUT_ERROR)):
        memory.archive(memory.save(topic, text).id)
    read = READ[host](write(project / "pool.py", "pass\n"))
    with Provider() as provider:
        agent = Agent(CLIS[host], home.parent, project, provider)
        cli("install", host)
        if host == "codex":
            trust_hooks_in_codex(agent, home.parent / ".codex" / "config.toml")

        def counts(*texts):
            return [tuple(map(provider.shown(n).count, texts)) for n in range(len(provider.requests))]

        agent.talk("Hello.", read, read, FAIL[host], Say("Hello."))
        assert counts(RULE, ABOUT_FILE, ABOUT_ERROR) == [(1, 0, 0), (1, 1, 0), (1, 1, 0), (1, 1, 1)]
        memory.save("colour", ADDED)
        agent.talk("Go on. " * 2000, Say("Done."), resume=True)
        assert counts(RULE, ABOUT_FILE, ADDED) == [(1, 1, 1)]
        if host == "gemini":  # it drops a briefing on resuming, and does not compress between runs
            agent.talk("Once more.", resume=True)
            assert counts(RULE, ABOUT_FILE, ADDED) == [(1, 1, 1)]
            return
        assert [x.reason for x in memory.given()] == ["briefing", "file", "error", "added"]

        agent.talk("Fill the context.", read, Say("At length. " * 300, input_tokens=990_000), resume=True)
        agent.talk("And then?", resume=True)
        # What a file brought is gone, so the context was really compacted.
        assert counts(RULE, ABOUT_FILE, ADDED)[-1] == (1, 0, 1)
