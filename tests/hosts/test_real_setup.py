"""From nothing to four real agents that know the rules and each other's past, by `memidx setup`."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.hosts.anthropic_mock import Say, Use
from tests.hosts.install.clis import CLIS, Agent
from tests.hosts.install.providers import Provider
from tests.hosts.install.test_real_agents import trust_hooks_in_codex
from tests.support import ROOT, git, write

RULE = "NEVER force-push to main."
CALLERS_ENVIRONMENT = dict(os.environ)  # with the real home, in which pip has its settings
TALKS = {
    "claude-code": ("Why is the nightly build slow?", "The cache key included the date."),
    "codex": ("Which port does the payment sandbox use?", "It listens on 8443."),
    "gemini": ("Where are invoices archived?", "In the glacier bucket."),
    "opencode": ("Who rotates the signing certificate?", "The release captain does."),
}


def installed_by_pipx(tmp_path):
    """Return the `memidx` of a fresh pipx installation of this checkout."""
    folders = {f"PIPX_{name}": str(tmp_path / name) for name in ("HOME", "BIN_DIR", "MAN_DIR")}
    subprocess.run(["pipx", "install", ROOT], env=CALLERS_ENVIRONMENT | folders, check=True)
    return shutil.which("memidx", path=folders["PIPX_BIN_DIR"])


@pytest.mark.skipif(not os.environ.get("MEMIDX_TEST_SETUP"), reason="slow: `make test-setup` runs it")
def test_after_setup_each_agent_is_briefed_and_answers_from_anothers_conversation(home, project, tmp_path):
    user, program = home.parent, installed_by_pipx(tmp_path)
    git(project, "init")
    write(project / ".dsh-memory" / "MEMORY.md", f"# Project memory\n\n- {RULE}\n")
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        agents = {}
        for host in TALKS:
            agents[host] = Agent(CLIS[host], user, project, stack.enter_context(Provider()))
            (user / "tmp").rmdir()  # each makes it
        (user / "tmp").mkdir()
        list(pool.map(lambda host: agents[host].talk(TALKS[host][0], Say(TALKS[host][1])), TALKS))
        assert not home.exists()

        command, clean = (
            [program, "setup", "--yes", "--conversations"],
            {"HOME": str(user), "PATH": os.defpath},
        )
        said = subprocess.check_output(command, cwd=project, env=clean, encoding="utf-8")
        print(said)
        assert said.count("installed") == 4 and "Imported conversations: 4," in said
        trust_hooks_in_codex(agents["codex"], user / ".codex" / "config.toml")  # as `setup` asks

        def ask_about(host, other):
            agent, (question, answer) = agents[host], TALKS[other]
            agent.talk(
                "Look it up.", Use(f"{agent.cli.prefix}memory_search", {"query": question}), Say("Done.")
            )
            first, after_search = agent.provider.shown(0), agent.provider.shown(-1)
            assert "memidx-briefing" in first and RULE in first, host
            assert after_search.count(answer) > first.count(answer), host

        hosts = list(TALKS)
        list(pool.map(ask_about, hosts, [*hosts[1:], hosts[0]]))
