"""Live capture inside the real hosts, followed by an import that must add nothing."""

import pytest

from memidx.hosts.hook_failures import last_failures
from tests.features.conversations.talks import is_stored
from tests.hosts.anthropic_mock import Say, Use
from tests.hosts.dsh import test_host as dsh
from tests.hosts.dsh.test_host import boot as boot
from tests.hosts.install.clis import CLIS, Agent
from tests.hosts.install.providers import Provider
from tests.hosts.install.test_real_agents import trust_hooks_in_codex
from tests.hosts.transcripts.test_transcript_real_hosts import FORKS, SHELLS
from tests.support import eventually, git

pytestmark = pytest.mark.host

NOT_KEPT = {"claude-code": "--no-session-persistence", "codex": "--ephemeral"}


def check_two_turns(memory, host, home):
    turns = memory.turns()[::-1]
    assert [[(step.kind, step.text, step.failed) for step in turn.steps] for turn in turns] == [
        [
            ("prompt", "构建?", None),
            ("command", "ls nope", True),
            ("file", "a.txt", None),
            ("answer", "Built.", None),
        ],
        [("prompt", "Why?", None), ("answer", "Because.", None)],
    ]
    # Where DSH has no sandbox, its refusal to run the command is the error.
    assert any(word in turns[0].steps[1].error for word in ("nope", "sandbox"))
    assert {turn.host for turn in turns} == {host}
    done = memory.import_conversations()
    assert done.transcripts > 0 == done.turns and len(memory.turns()) == 2 and last_failures(home) == []


@pytest.mark.parametrize("host", CLIS)
def test_a_turn_and_then_a_resume_or_fork(host, cli, home, project, memory):
    program = CLIS[host]
    if program.path is None:
        pytest.skip("needs the CLIs that .ci/install-hosts fetches")
    program = program._replace(resume=FORKS.get(host, program.resume))
    git(project, "init")
    with Provider() as provider:
        agent = Agent(program, home.parent, project, provider)
        cli("install", host)
        if host == "codex":
            trust_hooks_in_codex(agent, home.parent / ".codex" / "config.toml")
        agent.talk("构建?", SHELLS[host]("ls nope"), program.write(project / "a.txt"), Say("Built."))
        agent.talk("Why?", Say("Because."), resume=True)
        if host in NOT_KEPT:
            agent.cli = program._replace(arguments=[*program.arguments, NOT_KEPT[host]])
            agent.talk("zeppelin?", Say("zeppelin."))
    check_two_turns(memory, host, home)
    assert not is_stored(home, "zeppelin")


@dsh.pytestmark[1]
def test_two_turns_in_dsh(boot, memory, home):
    with boot() as host:
        failing = Use("bash", {"command": "ls nope", "description": "x"})
        host.turn("构建?", failing, *dsh.writes("a.txt"), Say("Built."), session="s/1 é")
        eventually(lambda: memory.turns() and memory.turns()[0].assistant)
        host.turn("Why?", Say("Because."), session="s/1 é")
    check_two_turns(memory, "dsh", home)
