"""`memidx install` and `uninstall`, on settings as people have them."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from memidx.errors import ChangedError, ReadError, WriteError
from memidx.hosts.install import changes, commands, jsonc
from memidx.hosts.install.installer import Target
from memidx.hosts.registry import HOOK_HOSTS, installer_of
from memidx.store import files
from tests.support import git, read, write

SECRET = "sk-ant-api03-" + "k3Y9" * 12
SERVERS = f'{{"mcpServers": {{"other": {{"command": "o", "env": {{"KEY": "{SECRET}"}}}}}}}}'
HOOKS = """\
{
    // mine
    "hooks": {
        "SessionStart": [
            {"hooks": [{"type": "command", "command": "other-memidx hook codex"}]} // theirs
        ],
        "Stop": [],
    },
}
""".replace("\n", "\r\n")
VSCODE_FOLDER = {"darwin": ("Library", "Application Support"), "win32": ("AppData", "Roaming")}.get(
    sys.platform, (".config",)
)
THEIRS = {
    "claude-code": {".claude.json": SERVERS, ".claude/settings.json": HOOKS},
    "codex": {".codex/config.toml": '# mine\n[mcp_servers.other]\ncommand = "o"', ".codex/hooks.json": HOOKS},
    "gemini": {".gemini/settings.json": "\ufeff" + HOOKS},
    "cursor": {".cursor/mcp.json": "", ".cursor/hooks.json": '{"version": 1, "hooks": {}}'},
    "opencode": {".config/opencode/opencode.jsonc": '{\n\t/* mine */\n\t"mcp": {},\n}'},
    "copilot": {".copilot/mcp-config.json": SERVERS},
    "vscode": {
        os.path.join(*VSCODE_FOLDER, "Code/User/mcp.json"): '{"servers": {}, "inputs": [], // mine\n}'
    },
    "qwen": {".qwen/settings.json": HOOKS},
}
posix = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell, modes or links")


@pytest.fixture
def user(home):
    return home.parent


def snapshot(folder):
    """Every file and folder, but for memidx's home."""
    found = (path for path in folder.rglob("*") if not {".dsh", ".git"} & set(path.parts))
    return {path: path.is_file() and read(path) for path in found}


def install(host, target):
    return changes.install(host, installer_of(host).edits(target), target)


def uninstall(host, target):
    return changes.uninstall(host, installer_of(host).edits(target), target)


def run_hook_line(line, cwd, /, **payload):
    return subprocess.run(
        line, shell=True, cwd=cwd, input=json.dumps(payload), capture_output=True, text=True
    )


@pytest.mark.parametrize("host", HOOK_HOSTS)
def test_installing_twice_and_uninstalling_leaves_their_settings_untouched_throughout(host, user, home, cli):
    for name, text in THEIRS[host].items():
        write(user / name, text)
    before = snapshot(user)
    cli("install", host)
    installed = snapshot(user)
    for name, text in THEIRS[host].items():
        remaining = iter(installed[user / name])
        assert all(char in remaining for char in text) and "memidx" in installed[user / name]
    assert SECRET not in read(home / "memidx" / "installed.json")
    assert "already installed" in cli("install", host).stdout
    assert snapshot(user) == installed
    cli("uninstall", host)
    assert snapshot(user) == before


@pytest.mark.parametrize("host", HOOK_HOSTS)
def test_a_projects_files_name_no_path_of_this_machine_and_go_without_a_trace(host, project, home, user):
    target = Target(str(home), str(project))
    install(host, target)
    texts = "".join(filter(None, snapshot(project).values()))
    assert "memidx" in texts and not snapshot(user)
    assert all(os.path.basename(path) not in texts for path in (sys.executable, home, project.parent))
    uninstall(host, target)
    assert not snapshot(project)


def test_project_means_the_checkout_even_from_a_subfolder_of_a_worktree(project, cli, tmp_path):
    git(project, "init")
    git(project, "commit", "--allow-empty", "-m", "first")
    git(project, "worktree", "add", tmp_path / "branch")
    (tmp_path / "branch" / "src").mkdir()
    cli("install", "claude-code", "--project", cwd=tmp_path / "branch" / "src")
    assert (tmp_path / "branch" / ".mcp.json").exists() and not snapshot(project)


def test_project_is_refused_where_it_cannot_be_meant(cli, user):
    assert "not a project" in cli("install", "gemini", "--project", cwd=user, status=1).stderr
    assert "no project settings" in cli("install", "dsh", "--project", status=1).stderr
    assert not snapshot(user)


def test_a_dry_run_shows_the_diff_without_secrets_and_changes_nothing(user, home, cli):
    write(user / ".claude.json", SERVERS)
    before = snapshot(user)
    shown = cli("install", "claude-code", "--dry-run").stdout
    assert f"+++ {user / '.claude' / 'settings.json'}" in shown and '+    "SessionStart": [' in shown
    assert SECRET not in shown and snapshot(user) == before and not home.exists()
    cli("install", "claude-code")
    installed = snapshot(user)
    planned = cli.json("uninstall", "--all", "--dry-run")["files"]
    assert [file["action"] for file in planned] == ["removed", "updated"] and snapshot(user) == installed


@pytest.mark.parametrize(
    ("host", "name", "data", "cause"),
    [
        ("claude-code", ".claude/settings.json", b'{\n"hooks": {', "line 2"),
        ("claude-code", ".claude/settings.json", b'{"hooks": {"Stop": {}}}', "`hooks.Stop` must be a list"),
        ("cursor", ".cursor/mcp.json", b'{"mcpServers": []}', "`mcpServers` must be an object"),
        ("codex", ".codex/config.toml", b"a = 1\n[tui\n", "line 2"),
        ("gemini", ".gemini/settings.json", '{"a": "记忆"}'.encode("gbk"), "UTF-8"),
        ("opencode", ".config/opencode/plugins/memidx.js", b"// my own", "did not write"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_refused_before_any_is_written(host, name, data, cause, user, home):
    write(user / name, "").write_bytes(data)
    with pytest.raises(ReadError, match=cause) as refusal:
        install(host, Target(str(home)))
    assert str(user / name) in str(refusal.value)
    assert [path.read_bytes() for path in user.rglob("*") if path.is_file()] == [data]


def test_a_failed_write_takes_back_the_earlier_ones(user, home):
    write(user / ".claude.json", SERVERS)
    write(user / ".claude", "a file where the folder should be")
    with pytest.raises(WriteError):
        install("claude-code", Target(str(home)))
    assert read(user / ".claude.json") == SERVERS


def test_what_the_host_writes_meanwhile_is_not_overwritten(user, home, monkeypatch):
    path, write_text = write(user / ".claude.json", "{}"), files.write_text

    def host_writes_first(*arguments, **options):
        write(path, SERVERS)
        write_text(*arguments, **options)

    monkeypatch.setattr(files, "write_text", host_writes_first)
    with pytest.raises(ChangedError):
        install("claude-code", Target(str(home)))
    assert read(path) == SERVERS


def test_later_changes_by_the_person_survive_upgrading_and_uninstalling(user, home):
    path, mine = user / ".gemini" / "settings.json", {"type": "command", "command": "mine"}
    install("gemini", Target(str(home / "old")))
    text = jsonc.put(read(path), ("mcpServers", "memidx", "trust"), True)
    write(path, jsonc.append(text, ("hooks", "AfterAgent", 0, "hooks"), mine))

    install("gemini", Target(str(home)))
    assert json.loads(read(path))["mcpServers"]["memidx"]["trust"] and str(home / "old") not in read(path)
    assert len(installer_of("gemini").edits(Target(str(home)))[0].probes(read(path))) == 2
    uninstall("gemini", Target(str(home)))
    assert json.loads(read(path)) == {"hooks": {"AfterAgent": [{"hooks": [mine]}]}}


@posix
def test_a_linked_settings_file_stays_a_link_with_its_mode(user, home):
    real = write(user / "dotfiles" / "claude.json", "{}\n")
    real.chmod(0o640)
    (user / ".claude.json").symlink_to(real)
    install("claude-code", Target(str(home)))
    assert "memidx" in read(real)
    uninstall("claude-code", Target(str(home)))
    assert (user / ".claude.json").is_symlink() and read(real) == "{}\n"
    assert real.stat().st_mode & 0o777 == 0o640


@posix
def test_a_cloned_link_cannot_steer_a_project_install_outside(user, home, project):
    (user / "elsewhere").mkdir()
    (project / ".gemini").symlink_to(user / "elsewhere")
    with pytest.raises(ReadError, match="elsewhere"):
        install("gemini", Target(str(home), str(project)))
    assert not snapshot(user / "elsewhere")


@pytest.mark.parametrize(
    ("host", "variable", "name"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "mcp-config.json"),
        ("qwen", "QWEN_HOME", "settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.json"),
    ],
)
def test_a_moved_settings_folder_is_used_and_found_again_without_its_variable(
    host, variable, name, user, home, monkeypatch
):
    monkeypatch.setenv(variable, str(user / "moved"))
    install(host, Target(str(home)))
    assert "memidx" in read(user / "moved" / name)
    monkeypatch.delenv(variable)
    uninstall(host, Target(str(home)))
    assert not snapshot(user)


@posix
def test_the_hook_line_carries_any_home_as_text_and_imports_nothing_from_the_repository(
    user, project, monkeypatch
):
    odd = user / "my 记忆 'a' \"b\" $(touch ran) `touch ran`; &"
    for name in ("memidx.py", "json.py", "sitecustomize.py"):
        write(project / name, "open('ran', 'w')")
    monkeypatch.setenv("PYTHONPATH", ".")
    line, session = (
        commands.hook_line("codex", Target(str(odd))),
        {"session_id": "first", "cwd": str(project)},
    )
    run_hook_line(line, project, hook_event_name="UserPromptSubmit", prompt="Why so slow?", **session)
    run_hook_line(line, project, hook_event_name="Stop", last_assistant_message="The cache.", **session)
    assert "Why so slow?" in read(odd / "memory" / "shortterm" / "first.md")
    assert not (project / "ran").exists()


def test_a_home_that_the_host_would_take_for_a_variable_is_refused(user):
    with pytest.raises(ReadError, match=r"\$USER"):
        install("gemini", Target(str(user / "$USER")))


@posix
@pytest.mark.parametrize("gone", ["the package", "its Python", "the command on the PATH"])
def test_a_leftover_hook_lets_every_prompt_through_in_silence(gone, home, project, monkeypatch):
    python = (sys.executable, "-S", "-E", "-P") if gone == "the package" else (str(project / "python"),)
    monkeypatch.setattr(commands, "MEMIDX", (*python, "-m", "memidx"))
    monkeypatch.setenv("PATH", str(project))
    line = commands.hook_line("gemini", Target(str(home), str(project) if "PATH" in gone else None))
    done = run_hook_line(line, project, hook_event_name="BeforeAgent")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_on_windows_the_hook_line_is_powershell_and_is_still_known_for_ours(monkeypatch):
    monkeypatch.setattr(commands, "WINDOWS", True)
    line = commands.hook_line("cursor", Target("C:\\it's ‘$x’"))
    assert line.endswith("'--home' 'C:\\it''s ‘‘$x’’' 2>$null; trap { exit 0 }; exit 0")
    assert commands.is_hook_line("cursor", line) and not commands.is_hook_line("codex", line)


def test_uninstalling_all_leaves_only_the_memories_and_says_where(user, home, project, cli, tmp_path):
    other, gone = tmp_path / "other", tmp_path / "gone"
    for folder in (other, gone):
        folder.mkdir()
        install("cursor", Target(str(home), str(folder)))
    shutil.rmtree(gone)
    for host in HOOK_HOSTS:
        install(host, Target(str(home)))
    cli("install", "dsh")
    cli("save", "tabs", "Use tabs.")
    cli("save", "name", "Answer briefly.", "--scope", "user")
    cli("find", "tabs", "--all")

    said = cli("uninstall", "--all").stdout
    assert str(home / "memory") in said and str(project / ".dsh-memory") in said
    assert not snapshot(user) and not snapshot(other) and not gone.exists()
    assert sorted(path.name for path in home.iterdir()) == ["memidx", "memory"]
    assert {path.name for path in (home / "memidx").glob("[!.]*")} == {"origin", "projects.txt"}
    assert len(cli.json("list")) == 2


def test_one_broken_file_does_not_keep_the_other_hosts_installed(user, home, cli):
    for host in ("codex", "gemini"):
        install(host, Target(str(home)))
    write(user / ".codex" / "hooks.json", "{")
    write(home / "memidx" / "config.toml", "noSuchKey = 1")
    assert "hooks.json" in cli("uninstall", "--all", status=1).stderr
    assert not (user / ".gemini").exists()


@posix
def test_uninstalling_through_a_link_keeps_the_link_and_empties_its_file(cli, user):
    cli("install", "claude-code")
    link = user / ".claude" / "settings.json"
    link.symlink_to(real := link.rename(user / "dotfile.json"))
    cli("uninstall", "claude-code")
    assert link.is_symlink() and json.loads(read(real)) == {}


def test_installing_again_keeps_what_was_added_to_a_current_hook(cli, user):
    cli("install", "claude-code")
    path = user / ".claude" / "settings.json"
    settings = json.loads(read(path))
    handler = settings["hooks"]["Stop"][0]["hooks"][0]
    handler |= {"command": handler["command"] + "; echo done", "timeout": 99}
    write(path, json.dumps(settings))
    cli("install", "claude-code")
    assert json.loads(read(path)) == settings
