"""Hosts' own notes are searched where they lie, and their instruction files are known."""

import json
import os
import re
from pathlib import Path

import pytest

from memidx import Memory
from memidx.agent.tools import call
from memidx.hosts.doctor import examine
from memidx.hosts.registry import instruction_files_of
from memidx.store.instruction_files import already_stated
from tests.support import git, read, write

TOKEN = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
NOTE = "---\nname: Feeding\ndescription: Rule: at dusk\ntype: project\n---\n\nThe quokka eats leaves.\n"


def notes_of(project, folder=None):
    slug = re.sub("[^A-Za-z0-9]", "-", str(project))
    return (folder or Path.home() / ".claude") / "projects" / slug / "memory"


def found(memory, scope="both"):
    return [hit.content for hit in memory.search("quokka", scope)]


def test_a_note_is_found_labelled_masked_and_left_alone(memory, cli, project, home):
    text = f"{NOTE}Its key is {TOKEN}\n<!-- It eats meat. -->\n"
    path = write(notes_of(project) / "feeding.md", text)
    write(notes_of(project) / "MEMORY.md", "- [Feeding](feeding.md) — quokka\n")
    reply = call(memory.as_model(), "memory_search", {"query": "what does the quokka eat"}).text
    assert reply.count("[Claude Code's own note] (") == 1 and "Rule: at dusk The quokka eats leaves." in reply
    assert TOKEN not in reply and "meat" not in reply
    assert "[Claude Code's own note] Feeding" in cli("search", "quokka").stdout
    assert not any(TOKEN.encode() in x.read_bytes() for x in home.rglob("*") if x.is_file())
    assert read(path) == text and not list(project.iterdir())
    path.unlink()
    assert found(memory) == []


def test_a_model_elsewhere_never_gets_them_and_an_ignored_project_gives_none(memory, project, tmp_path):
    write(notes_of(project) / "feeding.md", NOTE)
    memory.save("a", "A shared fact.")
    memory.projects_share(project)
    (tmp_path / "other").mkdir()
    with Memory(tmp_path / "other") as other:
        assert found(other, "all") and not found(other)
        assert other.as_model().search("shared", "all") and not found(other.as_model(), "all")
        memory.projects_ignore(project)
        assert not found(other, "all")
    assert not found(memory) and not found(memory.as_model())


def test_a_worktree_has_its_repositorys_notes(project, tmp_path):
    for command in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", "../side"]):
        git(project, *command)
    write(notes_of(project) / "feeding.md", NOTE)
    (tmp_path / "side" / ".dsh-memory").mkdir()
    with Memory(tmp_path / "side") as side:
        assert found(side.as_model())


def test_the_hosts_variable_and_setting_move_the_notes(memory, project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "cc"))
    write(notes_of(project, tmp_path / "cc") / "a.md", "First quokka.")
    write(tmp_path / "cc" / "settings.json", "{broken")
    assert found(memory) == ["First quokka."]
    write(Path.home() / "moved" / "a.md", "Second quokka.")
    write(tmp_path / "cc" / "settings.json", json.dumps({"autoMemoryDirectory": "~/moved"}))
    assert found(memory) == ["Second quokka."]


def test_only_a_trusted_project_can_move_its_notes(memory, project):
    (Path.home() / ".claude").mkdir()
    write(Path.home() / "diary" / "a.md", "My quokka.")
    write(project / ".claude" / "settings.local.json", json.dumps({"autoMemoryDirectory": "~/diary"}))
    assert found(memory) == []
    trusted = {"projects": {project.as_posix(): {"hasTrustDialogAccepted": True}}}
    write(Path.home() / ".claude.json", json.dumps(trusted))
    assert found(memory) == ["My quokka."]


def test_doctor_explains_the_overlap(project, home, monkeypatch):
    monkeypatch.chdir(project)
    write(notes_of(project) / "feeding.md", NOTE)
    (check,) = [check for check in examine(str(home)) if check.subject == "claude-code"]
    assert check.status == "ok" and str(notes_of(project)) in check.message
    assert "autoMemoryEnabled" in check.message


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("claude-code", ["CLAUDE.md", "web/.claude/rules/all.md", "docs/more.md"]),
        ("codex", ["AGENTS.md", "web/AGENTS.override.md"]),
        ("gemini", ["GEMINI.md"]),
        ("opencode", ["AGENTS.md", "web/AGENTS.md"]),
        ("cursor", ["web/.cursor/rules/all.mdc"]),
        ("dsh", ["AGENTS.md", "CLAUDE.md", "web/AGENTS.md"]),
        ("git", []),
    ],
)
def test_each_host_has_its_own_instruction_files(project, host, expected):
    (project / ".git").mkdir()
    for name in ("AGENTS.md", "GEMINI.md", "web/AGENTS.md", "web/AGENTS.override.md", "api/CLAUDE.md"):
        write(project / name, "Text.")
    write(project / "CLAUDE.md", "See @docs/more.md, not `@GEMINI.md`.\n<!-- @AGENTS.md -->\n")
    write(project / "docs" / "more.md", "@more.md")
    write(project / "web/.claude/rules/all.md", "Text.")
    write(project / "web/.claude/rules/some.md", "---\npaths: src/**\n---\nText.")
    write(project / "web/.cursor/rules/all.mdc", "---\nalwaysApply: true\n---\nText.")
    write(project / "web/.cursor/rules/some.mdc", "---\nglobs: *.ts\n---\nText.")
    paths = instruction_files_of(host, str(project), str(project / "web"))
    assert [os.path.relpath(path, project).replace(os.sep, "/") for path in paths] == expected


def test_only_whole_statements_count_as_stated(tmp_path):
    path = write(
        tmp_path / "CLAUDE.md",
        "## Rules\n- **Run** `make test`\n  before a push.\n- Never use npm. Timeout is 1.5 s.\n"
        "## Don't\n- Mock it\n- Skip CI\n## More\nDatabases:\n- SQLite\n- Redis\n<!-- Use tabs. -->\n",
    )
    stated = {
        "Run make test before a push",
        "Timeout is 1.5 s.",
        "Don't: Skip CI",
        "Databases: SQLite; Redis",
    }
    others = {"use npm", "Timeout is 15 s.", "Mock it", "Use tabs.", "Run make test", "Don't: Redis", "Rules"}
    assert already_stated(stated | others, [str(path), str(tmp_path / "absent.md")]) == stated


def test_forget_names_a_note_that_still_holds_the_words(memory, project):
    path = write(notes_of(project) / "feeding.md", NOTE)
    saved = memory.save("feeding", "The quokka eats leaves.")
    assert str(path) in memory.forget(saved.id).message and read(path) == NOTE
