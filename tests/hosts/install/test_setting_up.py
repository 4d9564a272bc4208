"""Finding hosts, allowing the tools, waiting for a host's lock, upgrading, and what uninstalling leaves."""

import json
import os
import threading

import pytest

from memidx.errors import WriteError
from memidx.hosts.install import cleanup, host_locks, jsonc
from memidx.hosts.install.installer import Target
from memidx.hosts.install.targets import present_hosts
from memidx.hosts.registry import HOOK_HOSTS, hooks_of, installer_of
from memidx.store.home import Home
from tests.hosts.anthropic_mock import Say, Use
from tests.hosts.install.clis import CLIS, Agent
from tests.hosts.install.providers import Provider
from tests.hosts.install.test_installing import SERVERS, install, snapshot, uninstall
from tests.support import read, write


def test_a_host_is_present_by_its_command_or_its_traces_but_not_by_what_memidx_wrote(
    home, project, monkeypatch
):
    monkeypatch.setenv("PATH", str(project))
    for host in (*HOOK_HOSTS, "dsh"):
        install(host, Target(str(home)))
    assert present_hosts() == []
    (home.parent / ".claude" / "projects").mkdir()
    write(project / ("qwen.cmd" if os.name == "nt" else "qwen"), "").chmod(0o755)
    assert present_hosts() == ["claude-code", "qwen"]


@pytest.mark.parametrize("host", [x for x in HOOK_HOSTS if installer_of(x).approval == "by_edit"])
def test_tools_are_allowed_only_when_asked_for_and_until_uninstalling(host, home):
    user, target = home.parent, Target(str(home))
    write(user / ".claude" / "settings.json", '{"permissions": {"allow": ["Read"]}}')
    before = snapshot(user)
    install(host, target)
    plain = snapshot(user)
    assert not any(word in str(plain.values()) for word in ('"trust"', "mcp__memidx__*"))
    install(host, target._replace(allow_tools=True))
    allowed = snapshot(user)
    install(host, target)
    assert plain != allowed == snapshot(user)
    uninstall(host, target)
    assert snapshot(user) == before


def test_a_permission_that_the_person_gave_before_stays(home):
    path = write(
        home.parent / ".claude" / "settings.json", theirs := '{"permissions": {"allow": ["mcp__memidx__*"]}}'
    )
    install("claude-code", Target(str(home), allow_tools=True))
    uninstall("claude-code", Target(str(home)))
    uninstall("claude-code", Target(str(home)))
    assert read(path) == theirs


def test_where_no_permission_can_be_set_it_says_so(cli):
    assert "cannot set that permission" in cli("install", "vscode", "--allow-tools").stdout


@pytest.mark.host
@pytest.mark.skipif(CLIS["claude-code"].path is None, reason="needs the CLIs that .ci/install-hosts fetches")
def test_claude_code_saves_in_a_script_only_once_the_tools_are_allowed(home, project, memory_file, cli):
    save = Use("mcp__memidx__memory_save", {"topic": "indent", "content": "Use tabs."})
    with Provider() as provider:
        agent = Agent(CLIS["claude-code"], home.parent, project, provider)
        write(home.parent / ".claude" / "settings.json", '{"permissions": {"defaultMode": "default"}}')
        for options in ([], ["--allow-tools"]):
            cli("install", "claude-code", *options)
            agent.talk("Remember it.", save, Say("Done."))
            assert memory_file.exists() == bool(options)


def test_installing_waits_for_claude_codes_lock_and_keeps_what_it_wrote(home):
    path, lock = write(home.parent / ".claude.json", "{}"), home.parent / ".claude.json.lock"
    lock.mkdir()
    host = threading.Timer(0.3, lambda: (write(path, SERVERS), lock.rmdir()))
    host.start()
    install("claude-code", Target(str(home)))
    host.join()
    assert json.loads(read(path))["mcpServers"].keys() == {"other", "memidx"} and not lock.exists()


def test_a_lock_that_stays_is_named_and_an_abandoned_one_is_taken(home, monkeypatch):
    monkeypatch.setattr(host_locks, "WAIT_SECONDS", 0.1)
    (lock := home.parent / ".claude.json.lock").mkdir()
    with pytest.raises(WriteError, match=r"claude\.json\.lock"):
        install("claude-code", Target(str(home)))
    assert list(snapshot(home.parent)) == [lock]
    os.utime(lock, (0, 0))
    install("claude-code", Target(str(home)))
    assert not lock.exists()


@pytest.mark.parametrize(
    "line",
    [
        "/old/python -E -P -m memidx hook claude-code --home /old 2>/dev/null || true",
        "memidx hook claude-code 2>/dev/null || true",
        "try { & 'memidx' 'hook' 'claude-code' 2>$null } catch {}; exit 0",
    ],
)
def test_hooks_that_an_earlier_version_wrote_are_replaced_and_can_be_removed(line, home):
    group, target = {"hooks": [{"type": "command", "command": line, "timeout": 10}]}, Target(str(home))
    earlier = {"SessionStart": [group], "PostToolUse": [{"matcher": "Write|Edit"} | group], "Stop": [group]}
    path = write(home.parent / ".claude" / "settings.json", text := json.dumps({"a": 1, "hooks": earlier}))
    install("claude-code", target)
    counts = {event: len(items) for event, items in json.loads(read(path))["hooks"].items()}
    assert counts == {x.event: 1 for x in hooks_of("claude-code").subscriptions} and line not in read(path)
    uninstall("claude-code", target)
    assert json.loads(read(path)) == {"a": 1}
    write(path, text)
    uninstall("claude-code", target)
    assert jsonc.get(read(path), ()) == {"a": 1}


def test_codex_is_not_called_trusting_while_a_hook_that_an_upgrade_added_is_not_trusted(home):
    target, folder = Target(str(home)), home.parent / ".codex"
    install("codex", target)
    for event in ("session_start", "user_prompt_submit", "post_tool_use", "stop", "subagent_start"):
        assert installer_of("codex").obstacles(target)
        key = json.dumps(f"{folder / 'hooks.json'}:{event}:0:0")
        write(
            folder / "config.toml", f'{read(folder / "config.toml")}[hooks.state.{key}]\ntrusted_hash = "x"\n'
        )
    assert not installer_of("codex").obstacles(target)


def test_uninstalling_all_lists_every_file_that_remains(home, project, memory, cli, tmp_path):
    memory.save("indent", "Use tabs.")
    memory.save("tone", "Be brief.", scope="user")
    memory.capture("talk-1", "Why?", "Because.")
    memory.config_set("autoRecall", False)
    memory.close()
    said, remaining = cli("uninstall", "--all").stdout, cleanup.remaining_data(Home(str(home)))
    assert {x.kind for x in remaining} == {"project", "user", "conversations", "settings"}
    assert "To wipe it" in said and all(x.path in said for x in remaining)
    stored = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert stored and all(any(path.is_relative_to(x.path) for x in remaining) for path in stored)
