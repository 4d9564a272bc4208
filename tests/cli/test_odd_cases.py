from memidx.core.shell_text import _one_short_line
from memidx.core.sizes import within
from memidx.hosts.dsh import patches
from tests.support import git, read, write


def test_a_conflict_shows_no_bare_password(cli, memory_file):
    write(
        memory_file,
        "- hunter22 <!-- id:m001 topic:db-password at:2026-01-01 -->\n"
        "- [待裁决] hunter33 <!-- id:m002 topic:db-password at:2026-01-02 conflict-with:m001 -->\n",
    )
    shown = cli("conflicts").stdout
    assert "m002" in shown and "hunter" not in shown


def test_an_export_overwrites_no_other_projects_memory(cli, memory, tmp_path):
    (tmp_path / "blog").mkdir()
    memory.at(tmp_path / "blog").save("theme", "The theme is dark.")
    other = tmp_path / "blog" / ".dsh-memory" / "MEMORY.md"
    before = read(other)
    cli("export", "-o", other, status=1)
    assert read(other) == before


def test_json_counts_before_a_subcommand_of_projects(cli):
    assert cli("projects", "--json", "list").stdout == cli("projects", "list", "--json").stdout


def test_a_file_with_brackets_keeps_its_folder(cli, memory, project):
    git(project, "init")
    write(project / "pages" / "[id].tsx", "")
    cli("save", "route", "The route is dynamic.", "--file", "[id].tsx", cwd=project / "pages")
    assert memory.list()[0].files == ("pages/[id].tsx",)


def test_an_import_runs_no_program_of_the_repository(memory, tmp_path):
    notes = write(tmp_path / "theirs" / "NOTES.md", "- Deploys use pnpm.\n")
    for command in (("init",), ("add", "."), ("commit", "-m", "Add notes")):
        git(notes.parent, *command)
    git(notes.parent, "config", "core.fsmonitor", "touch ran; false")
    memory.import_(notes)
    assert memory.find("pnpm") and not (notes.parent / "ran").exists()


def test_a_cut_of_text_without_spaces_keeps_its_start():
    assert within("数" * 50, 40) == "数" * 12 + "…"
    assert _one_short_line("错" * 300).startswith("错" * 100)


def test_removing_the_plugin_leaves_a_list_after_a_last_comment():
    assert patches.remove(patches.add("") + "# note").endswith("# note\n[]\n")
