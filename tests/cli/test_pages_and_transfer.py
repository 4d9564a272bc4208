import os

from memidx.core.text import BOM
from tests.support import read, write

TOKEN = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"


def test_a_page_is_saved_shown_masked_and_listed(cli, project):
    cli(
        "page",
        "save",
        "Deploy",
        "-",
        "--domain",
        "execution",
        "--alias",
        "发布",
        input="- Tag.\r\n- Push.\r\n",
    )
    write(project / ".dsh-memory" / "knowledge" / "Keys.md", f"[[发布]] needs {TOKEN}\x1b[2J")
    assert "- Tag.\n- Push.\n\nLinked from: Keys" in cli("page", "show", "发布").stdout
    assert cli("page", "show", "Keys").stdout.endswith("needs [memidx:masked]\n")
    assert [page["title"] for page in cli.json("page", "list")] == ["Deploy", "Keys"]
    assert "holds '/'" in cli("page", "save", "a/b", "x", "--domain", "knowledge", status=1).stderr


def test_import_says_where_each_line_went_and_fails_if_one_was_refused(cli, tmp_path):
    notes = write(tmp_path / "CLAUDE.md", f"## Tools\n- Use pnpm.\n- Token {TOKEN}\n")
    lines = cli("import", notes, status=1).stdout.splitlines()
    assert [" ".join(line.split()) for line in lines[1:]] == [
        "2 fact m001 tools Use pnpm.",
        "3 refused a credential, which is not stored",
        "Import done: facts 1, refused 1.",
    ]
    assert "已有 1 项" in cli("import", notes, "--dry-run", status=1, env={"MEMIDX_LANG": "zh"}).stdout
    assert "not a file" in cli("import", "missing.md", status=1).stderr


def test_export_writes_a_private_file_in_the_format_that_its_name_asks_for(cli, memory, project):
    memory.save("部署", "Độ 中文 🎉")
    cli("export", "-o", "facts.csv")
    assert read(project / "facts.csv").startswith(BOM + '"kind"')
    assert os.name == "nt" or (project / "facts.csv").stat().st_mode & 0o077 == 0
    assert cli.json("export", env={"PYTHONIOENCODING": "cp1252"})["content"] == "Độ 中文 🎉"


def test_a_title_may_start_with_a_dash(cli):
    cli("page", "save", "-rf and friends", "Never.", "--domain", "execution")
    assert cli.json("page", "show", "-rf and friends")["content"] == "Never."
