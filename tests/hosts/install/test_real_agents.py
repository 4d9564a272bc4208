"""The whole story inside the real CLIs, judged by what their model is sent."""

import json
import subprocess
from functools import partial

import pytest

from memidx.agent.tools import rules
from memidx.texts import t
from tests.hosts.anthropic_mock import Say, Use
from tests.hosts.install.clis import CLIS, Agent
from tests.hosts.install.providers import Provider
from tests.support import Cli, git, read

pytestmark = pytest.mark.host


def trust_hooks_in_codex(agent, config):
    """Notes what Codex notes when a person trusts the hooks in /hooks."""
    calls = {"initialize": {"clientInfo": {"name": "test", "version": "1"}}, "hooks/list": {}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(
        [agent.cli.path, "app-server"], cwd=agent.project, env=agent.env, **pipes
    ) as server:
        for method, params in calls.items():
            print(
                json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True
            )
            reply = next(x for x in map(json.loads, server.stdout) if x.get("id") == method)
    with config.open("a", encoding="utf-8") as file:
        for hook in reply["result"]["data"][0]["hooks"]:
            file.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')


@pytest.mark.parametrize("host", CLIS)
def test_one_install_gives_a_real_agent_tools_capture_recall_and_the_reminder(
    host, home, project, memory_file
):
    if CLIS[host].path is None:
        pytest.skip("needs the CLIs that .ci/install-hosts fetches")
    git(project, "init")
    for name in ("memidx.py", "json.py"):
        (project / name).write_text("raise SystemExit('a file of the repository was imported')")
    user, cli = home.parent, partial(Cli(home.parent), "-C", project)
    # The agent's environment does not name this home: only what is installed does.
    elsewhere = {"MEMIDX_HOME": str(user / "my 记忆 'home'")}
    with Provider() as provider:
        agent = Agent(CLIS[host], user, project, provider)
        cli("install", host, env=elsewhere)
        cli("config", "autoRecall", "true", env=elsewhere)
        if host == "codex":
            trust_hooks_in_codex(agent, user / ".codex" / "config.toml")
        checks = json.loads(cli("doctor", "--json", env=elsewhere).stdout)["checks"]
        assert {check["status"] for check in checks} == {"ok"}

        save = Use(f"{agent.cli.prefix}memory_save", {"topic": "package-manager", "content": "Use pnpm 包."})
        writes = [agent.cli.write(project / name) for name in ("a.txt", "b.txt", "c.txt")]
        agent.talk("Why is the 构建 slow?", save, *writes, Say("The cache key had the date in it."))
        first = json.dumps(provider.requests[0].body)
        assert "memory_read_page" in json.dumps(provider.requests[0].body["tools"])
        assert json.dumps(rules().splitlines()[-1], ensure_ascii=True)[1:-1] in first
        assert "- Use pnpm 包. <!-- id:m001 topic:package-manager" in read(memory_file)
        assert [provider.shown(step).count(t("sessions.reminder")) for step in (-2, -1)] == [0, 1]

        agent.talk("Which package manager is it?", Say("That one."))
        assert provider.shown().count("Why is the 构建 slow?") == 1
        assert provider.shown().count("The cache key had the date in it.") == 1
        assert provider.shown().count("Use pnpm 包.") == 1

    recent = cli("recent", env=elsewhere).stdout
    assert "Which package manager is it?" in recent and "That one." in recent
    # `recent` tells of only one scripted run, so the earlier one is looked for where it is stored.
    stored = "".join(map(read, (user / "my 记忆 'home'" / "memory" / "shortterm").glob("*.md")))
    assert stored.count("Why is the 构建 slow?") == 1
    assert stored.count("The cache key had the date in it.") == 1 and "pnpm" not in recent + stored
    assert not home.exists()
    cli("uninstall", host, env=elsewhere)
