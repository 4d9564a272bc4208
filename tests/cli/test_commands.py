import json
import os
import shutil
import subprocess

import pytest

from memidx.core.text import BOM
from tests.support import MEMIDX, git, write

TOKEN = "ghp_" + "Zq7wX2" * 6


def test_save_then_find_list_and_read(cli, project, memory_file):
    assert cli.json("save", "tools", "Use pnpm.", "--section", "Decisions")["action"] == "created"
    cli("save", "editor", "-", "--scope", "user", input=BOM + "Uses vim,\r\nnot pnpm.\r\n")
    first, second = cli.json("find", "tools", "pnpm")
    assert first.items() >= {
        "id": "m001", "topic": "tools", "content": "Use pnpm.", "section": "Decisions", "area": None,
        "pending": False, "scope": "project", "project": str(project), "path": str(memory_file),
        "score": 4, "kind": "fact",
    }.items()  # fmt: skip
    assert (second["content"], second["project"]) == ("Uses vim, not pnpm.", None)
    assert [entry["topic"] for entry in cli.json("list", "--scope", "user")] == ["editor"]
    assert "Use pnpm." in cli("-C", project, "list", cwd=project.parent).stdout
    assert cli("read").stdout.startswith("<memory>\n")


def test_exit_statuses(cli, memory_file):
    assert cli("find", "nothing").stdout == ""
    assert cli.json("save", "topic", "...", status=1)["action"] == "rejected"
    cli("save", "only-a-topic", status=2)
    cli("save", "--mdoe", "x", status=2)
    cli("find", "x", "--scope", "everyone", status=2)
    write(memory_file, "").write_bytes(b"- \xff\n")
    failed = cli("find", "x", status=1)
    assert failed.stdout == "" and "not UTF-8" in failed.stderr


def test_what_looks_like_an_option_is_text(cli):
    cli("save", "git", "--force is never needed, nor is -rf")
    assert [len(cli.json("find", word)) for word in ("--force", "-rf", "-h")] == [1, 1, 0]


def test_output_is_masked_unless_raw(cli, memory_file):
    write(memory_file, f"- Deploy \x1b]0;title\x07 with {TOKEN}\n")
    for command in (["list"], ["find", "deploy"], ["list", "--json"], ["read"]):
        shown = cli(*command).stdout
        assert "Deploy" in shown and TOKEN not in shown and "\x1b" not in shown
    assert "masked" in cli("list").stderr
    assert TOKEN in cli("list", "--raw").stdout


def test_any_text_survives_a_windows_console(cli):
    legacy = {"PYTHONIOENCODING": "cp1252"}
    cli("save", "t", "-", input=BOM + "Độ 中文 🎉", env=legacy)
    assert "Độ 中文 🎉" in cli("list", env=legacy).stdout


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_highlights_and_a_progress_bar(cli, project):
    import pty

    def in_terminal(*args):
        ours, theirs = pty.openpty()
        subprocess.run([*MEMIDX, *args], cwd=project, stdout=theirs, stderr=theirs, check=True)
        return os.read(ours, 65536).decode()

    cli("save", "runtime", "Run on Node.js 20.")
    assert "\x1b[31m\x1b[1mNode.js\x1b[0m" in in_terminal("find", "nodejs")
    assert "Indexing" in in_terminal("rebuild")


@pytest.mark.parametrize(
    "args",
    [
        [],
        ["pnpm"],
        ["--json", "pnpm", "--all"],
        ["token", "--all"],
        ["absent"],
        ["--json"],
        ["-rf"],
        ["--al"],
    ],
)
def test_find_answers_alike_with_and_without_click(cli, memory_file, args):
    write(memory_file, f"- Use pnpm, never rm -rf.\n- The token is {TOKEN} for pnpm.\n")
    quick, parsed = cli("find", *args), cli("find", "--limit", "10", *args)
    assert (quick.stdout, quick.stderr) == (parsed.stdout, parsed.stderr)
    assert TOKEN not in quick.stdout and quick.stdout + quick.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs a pipe that is closed early")
@pytest.mark.parametrize("command", [["find", "pnpm"], ["list"]])
def test_a_reader_that_leaves_early_gets_no_error_message(project, memory_file, command):
    write(memory_file, "- Use pnpm.\n")
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*MEMIDX, *command], cwd=project, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_scan_rebuild_and_find_with_and_without_an_index(cli, tmp_path, home):
    for name in ("a", "deep/b", "node_modules/c"):
        write(tmp_path / "code" / name / ".dsh-memory" / "MEMORY.md", f"- 部署 {name}\n")
    assert len(cli.json("projects", "scan", tmp_path / "code")) == 2
    assert cli.json("rebuild").items() >= {"projects": 2, "entries": 2, "runs": 0}.items()
    answer = cli.json("find", "--all", "署")
    shutil.rmtree(home / "memidx" / "index")
    assert cli.json("find", "--all", "署") == answer and len(answer) == 2
    assert [x["shared"] for x in cli.json("projects", "list")] == [False, False]


def test_config_shows_sets_and_mends_settings(cli, home):
    cli("config", "set", "maxChars", "99")
    assert cli.json("config")["maxChars"] == 99 and cli("config", "max_chars").stdout == "99\n"
    assert "maxChars" in cli("config", "maxChars", "many", status=1).stderr
    write(home / "memidx" / "config.toml", "capture = 3\n")
    assert "capture" in cli("list", status=1).stderr
    cli("config", "unset", "capture")
    cli("config", "language", "zh")
    assert "没有条目" in cli("list", env={"MEMIDX_LANG": ""}).stderr


def test_the_shell_completes_commands_and_ids(cli):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_MEMIDX_COMPLETE": "bash_complete"}
        return cli(env=words).stdout.split()

    cli("save", "a", "One.")
    assert complete("memidx fi") == ["plain,find"]
    assert complete("memidx delete m") == ["plain,m001"]
    assert "_MEMIDX_COMPLETE" in cli("completion", "zsh").stdout


def test_reading_leaves_no_litter(cli, project):
    git(project, "init", "-q")
    commands = """list, read, find x, find x --all, search x, conflicts, usage, history, verify, audit log,
        audit stats, page list, recent, compile, export, config, rebuild"""
    for command in commands.split(","):
        cli(*command.split())
    payload = json.dumps(
        {"session_id": "s", "cwd": str(project), "hook_event_name": "SessionStart", "source": "startup"}
    )
    cli("hook", "claude-code", input=payload)
    assert git(project, "status", "--ignored", "--porcelain").stdout == ""


def test_config_set_mends_a_wrong_budget_and_says_when_the_teams_wins(cli, home, project):
    write(home / "memidx" / "config.toml", "project_max_bytes = 3  # mine\n")
    assert cli("config", "set", "projectMaxBytes", 600).stderr == ""
    assert cli.json("config", "get", "projectMaxBytes") == 600
    write(project / ".dsh-memory" / "config.toml", "projectMaxBytes = 700\n")
    assert "keeps its budget of 700" in cli("config", "set", "projectMaxBytes", 900).stderr


def test_read_says_why_an_ignored_project_is_missing(cli):
    cli("projects", "ignore")
    assert "ignored" in cli("read").stderr


def test_chinese_messages_name_the_scope_in_chinese(cli):
    assert "项目记忆" in cli("save", "a", "b", env={"MEMIDX_LANG": "zh"}).stdout
    assert "项目记忆" in cli("undo", env={"MEMIDX_LANG": "zh"}).stdout


def test_a_conflict_with_one_side_gone_is_explained_once(cli, memory):
    memory.save("a", "old")
    memory.save("a", "new")
    memory.delete("m001")
    assert cli("resolve", "m002", "keep-a", status=1).stderr.count("is gone") == 1


def test_usage_errors_come_in_chinese_too(cli):
    shown = cli("save", "topic", status=2, env={"MEMIDX_LANG": "zh"}).stderr
    assert "用法" in shown and "缺少参数" in shown


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "'save'" in cli("sav", status=2).stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows does not delete a working directory")
def test_a_deleted_working_directory_is_named_as_the_cause(project):
    def run(*args):
        (gone := project / "gone").mkdir()
        script = ["sh", "-c", 'rmdir "$PWD" && exec "$@"', "sh", *MEMIDX, *args]
        return subprocess.run(script, cwd=gone, capture_output=True, text=True)

    refused = run("list")
    assert refused.returncode == 1 and "working directory no longer exists" in refused.stderr
    assert run("-C", project, "list").returncode == 0


@pytest.mark.parametrize("command", ["find", "search"])
def test_a_mistyped_option_is_pointed_out_and_another_tools_is_only_searched_for(cli, memory, command):
    memory.save("git", "Never push with --force.")
    assert "Did you mean --all?" in cli(command, "push", "--al").stderr
    found = cli(command, "--force")
    assert "Never push" in found.stdout and found.stderr == ""


def test_a_warning_about_the_settings_is_in_their_language(cli, home):
    write(home / "memidx" / "config.toml", 'language = "zh"\nfoo = 1\n')
    warning = cli("find", "x", env={"MEMIDX_LANG": ""}).stderr.splitlines()[0]
    assert "foo" in warning and not warning.isascii()


@pytest.mark.skipif(os.name != "posix", reason="needs a shell that closes a stream")
def test_a_closed_output_stops_no_save(memory, project):
    subprocess.run(
        ["sh", "-c", '"$@" >&- 2>&-', "sh", *MEMIDX, "save", "a", "Kept."], cwd=project, check=True
    )
    assert [entry.content for entry in memory.list()] == ["Kept."]
