"""`memidx setup` as scripts and people run it."""

import json
import os
import re
import select
import shlex
import shutil
import subprocess

import click
import pytest

from memidx.cli.setup.questions import parse_numbers
from memidx.hosts.registry import HOSTS
from memidx.hosts.setup.glimpse import Glimpse
from memidx.texts import LANGUAGES, catalogue
from tests.hosts.install.test_installing import snapshot
from tests.hosts.transcripts.samples import append, claude, lines
from tests.support import MEMIDX, git, read, write

QUESTION, ANSWER = "Why is the [bold]build slow?", "The cache key included the date."
PERMISSION = "mcp__memidx__*"


@pytest.fixture(autouse=True)
def user(home, project, tmp_path, monkeypatch):
    """A machine that has Claude Code and Gemini CLI, whatever is on the real one's PATH."""
    programs = tmp_path / "bin"
    programs.mkdir()
    if os.name == "nt":
        programs = os.path.dirname(shutil.which("git"))
    else:
        (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs))
    for trace in (".claude/projects", ".gemini/tmp"):
        (home.parent / trace).mkdir(parents=True)
    git(project, "init")
    return home.parent


def held(user, folder, session, question=QUESTION, answer=ANSWER):
    folder.mkdir(exist_ok=True)
    about = {"cwd": str(folder), "sessionId": session}
    said = claude("user", question, **about), claude("assistant", [{"type": "text", "text": answer}], **about)
    append(user / ".claude" / "projects" / "any" / f"{session}.jsonl", lines(*said))


def actions(report):
    return {x["host"]: x["action"] for x in report["installations"]}


def in_terminal(project, *dialogue, status=0):
    """Run `setup`, answer each question once its words have appeared, and return all that was shown."""
    ours, theirs = pytest.importorskip("pty").openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = subprocess.Popen([*MEMIDX, "setup"], cwd=project, **streams)
    shown, start = b"", 0
    try:
        for words, answer in dialogue:
            while not re.search(re.escape(words.encode()) + rb"[^\n]*: $", shown[start:]):
                assert select.select([ours], [], [], 60)[0], shown.decode()
                shown += os.read(ours, 1 << 16)
            start = len(shown)
            os.write(ours, answer.encode() + b"\n")
        while select.select([ours], [], [], 0.05)[0] or process.poll() is None:
            if select.select([ours], [], [], 0)[0]:
                shown += os.read(ours, 1 << 16)
            assert not shown[start:].endswith(b"]: "), shown.decode()
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
    assert process.returncode == status, shown.decode()
    return shown.decode()


def test_yes_installs_but_grants_nothing_changes_no_repository_and_imports_nothing(cli, user, project):
    held(user, project, "one")
    before = snapshot(project)
    report = cli.json("setup", "--yes")
    assert actions(report) == {"claude-code": "install", "gemini": "install", "git": "skipped"}
    settings = read(user / ".claude" / "settings.json") + read(user / ".gemini" / "settings.json")
    assert settings.count("memidx hook") > 2 and PERMISSION not in settings and '"trust"' not in settings
    assert snapshot(project) == before and cli.json("conversations", "list", "--all") == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_it_ends_with_the_persons_own_history_and_a_search_that_finds_it(cli, user, project, language):
    held(user, {"en": project, "zh": user / "blog"}[language], "one")
    before = snapshot(project)
    said = cli("setup", "--yes", "--conversations", env={"MEMIDX_LANG": language}).stdout
    assert QUESTION in said and ANSWER in said
    assert {path: data for path, data in snapshot(project).items() if path.name != "memidx-id"} == before
    search = shlex.split(re.search(r"(?m)^  memidx (search .*)", said)[1], comments=True)
    assert ANSWER in cli(*search).stdout


def test_a_secret_in_the_history_is_not_shown(cli, user, project):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    held(user, project, "one", f"Why is {token} refused?")
    said = cli("setup", "--yes", "--conversations").stdout
    assert 'memidx search "Why is refused"' in said and token not in said


def test_the_suggested_search_holds_nothing_that_a_shell_acts_on():
    glimpse = Glimpse("s", None, None, "", 'why does `ls $HOME` in "a.py" fail!? it\'s 100%', "")
    assert glimpse.search_words == "why does ls HOME in a.py fail it's"


@pytest.mark.parametrize(
    ("options", "status"), [(["--dry-run"], 0), (["--dry-run", "--yes", "--conversations"], 0), ([], 1)]
)
def test_a_dry_run_and_a_run_that_cannot_ask_show_the_plan_only(cli, user, project, options, status):
    held(user, project, "one")
    before = snapshot(user) | snapshot(project)
    done = cli("setup", *options, status=status, input="y\n" * 9)
    assert "Gemini CLI" in done.stdout and ("--yes" in done.stderr) == bool(status)
    report = cli.json("setup", *options, status=status)
    assert report["dry_run"] and report["conversations"]["conversations"] == 1
    assert snapshot(user) | snapshot(project) == before


def test_one_hosts_broken_settings_stop_no_other_and_an_absent_hosts_are_not_reported(cli, user):
    broken = write(user / ".claude.json", '{"a": ')
    write(user / ".codex" / "config.toml", "[")
    report = cli.json("setup", "--yes", status=1)
    assert actions(report) == {"claude-code": "failed", "gemini": "install", "git": "skipped"}
    assert str(broken) in report["installations"][0]["notes"][0] and read(broken) == '{"a": '


def test_running_it_again_updates_what_is_installed_even_in_a_host_that_is_not_found(cli, user):
    earlier = {"command": "/old/python -E -P -m memidx hook codex --home /old 2>/dev/null || true"}
    hooks = write(user / ".codex" / "hooks.json", json.dumps({"hooks": {"Stop": [{"hooks": [earlier]}]}}))
    assert actions(cli.json("setup", "--yes"))["codex"] == "update" and "/old" not in read(hooks)
    before = snapshot(user)
    said = cli("setup", "--yes").stdout
    assert said.count("up to date") == 3 and "/hooks" in said and snapshot(user) == before


def test_with_no_agent_and_no_project_it_says_what_to_do(cli, user):
    for folder in (".claude", ".gemini"):
        shutil.rmtree(user / folder)
    assert "No agent was found" in cli("setup", "--yes", "--conversations", cwd=user).stdout


def test_while_capture_is_off_it_installs_and_says_why_nothing_is_imported(cli, user, project):
    held(user, project, "one")
    cli("config", "capture", "false")
    said = cli("setup", "--yes", "--conversations").stdout
    assert "installed" in said and "Capture is off" in said and ANSWER not in said


def test_a_person_agrees_to_each_part_leaves_projects_out_and_takes_it_all_back(cli, user, project):
    for number, folder in enumerate([project] * 3 + [user / "diary"] * 2 + [user]):
        held(user, folder, f"talk-{number}", f"{QUESTION} ({number})")
    before = snapshot(user) | snapshot(project)
    dialogue = [("these files?", ""), ("no others", "y"), ("this repository?", "")]
    shown = in_terminal(project, *dialogue, ("leave out", "4"), ("leave out", "2-3"), ("(3)?", ""))
    assert "`4` is not a number" in shown and ANSWER in shown
    assert [x["project"] for x in cli.json("conversations", "list", "--all")] == [str(project)] * 3
    assert PERMISSION in read(user / ".claude" / "settings.json")
    assert "merge=memidx" in read(project / ".gitattributes")

    in_terminal(project, ("leave out", "1 2"))  # nothing else is asked twice

    cli("uninstall", "--all")
    after = snapshot(user) | snapshot(project)
    changed = {path for path in before | after if before.get(path) != after.get(path)}
    assert {x.name for x in changed if not x.is_relative_to(user / ".dsh")} <= {"memidx-id"}


def test_a_project_can_be_left_out_though_its_folder_is_gone_or_it_is_a_bare_repository(cli, user, project):
    git(project, "commit", "--allow-empty", "-m", "First")
    git(user, "clone", "--bare", project, "bare.git")
    git(user / "bare.git", "worktree", "add", user / "work")
    for name in ("work", "gone"):
        held(user, user / name, name, f"{QUESTION} ({name})")
    (user / "gone").rmdir()
    for number in range(2):
        held(user, project, f"kept-{number}", f"{QUESTION} ({number})")
    in_terminal(user, ("these files?", ""), ("no others", ""), ("leave out", "2 3"), ("(2)?", ""))
    assert {x["project"] for x in cli.json("conversations", "list", "--all")} == {str(project)}


def test_enter_grants_no_permission_and_no_is_respected(cli, user, project):
    held(user, project, "one")
    before = snapshot(project)
    in_terminal(project, ("these files?", "y"), ("no others", ""), ("this repository?", "n"), ("(1)?", "n"))
    assert PERMISSION not in read(user / ".claude" / "settings.json") and snapshot(project) == before
    assert cli.json("conversations", "list", "--all") == []


def test_declining_or_breaking_off_changes_nothing(user, project):
    before = snapshot(user) | snapshot(project)
    in_terminal(project, ("these files?", "n"))
    in_terminal(project, ("these files?", "y"), ("no others", "y"), ("this repository?", "\x04"), status=1)
    assert snapshot(user) | snapshot(project) == before


def test_an_earlier_installation_in_a_project_is_updated_only_on_a_persons_yes(cli, user, project):
    cli("install", "codex", "--project")
    hooks = project / ".codex" / "hooks.json"
    current = read(hooks)
    write(hooks, earlier := json.dumps({"hooks": {"Stop": json.loads(current)["hooks"]["Stop"]}}))
    assert "install codex --project" in cli("setup", "--yes", cwd=user).stdout and read(hooks) == earlier
    in_terminal(user, ("no others", "n"), ("Update them?", ""))
    assert json.loads(read(hooks)) == json.loads(current)


def test_an_older_dsh_plugin_is_turned_off_only_on_a_persons_yes(cli, user):
    (user / ".dsh" / "sessions").mkdir(parents=True)
    rows = "- insert:\n    - id: dsh-memory\n      name: dsh-memory\n"
    patch = write(user / ".dsh" / "cordis.patch.yml", rows)
    assert actions(cli.json("setup", "--yes"))["dsh"] == "skipped" and read(patch) == rows
    in_terminal(user, ("these files?", ""), ("older memory plugin", "y"), ("no others", ""))
    assert actions(cli.json("setup", "--yes"))["dsh"] == "current"


def test_numbers_and_ranges_are_read_and_anything_else_is_asked_again():
    assert parse_numbers(" 1，3-5, 3 ", 5) == {1, 3, 4, 5} and parse_numbers("", 5) == set()
    for typed in ("0", "6", "3-2", "y", "1-", "2-99999999999"):
        with pytest.raises(click.BadParameter):
            parse_numbers(typed, 5)


def test_every_host_has_a_name():
    assert [host for host in HOSTS if f"host_{host}" not in catalogue("setup", "en")] == []
