"""Each real CLI loads the files that memidx takes it to load."""

import re
from pathlib import Path

import pytest

from memidx.hosts.registry import instruction_files_of
from memidx.store.host_notes import CLAUDE_CODE, notes_directory
from tests.hosts.anthropic_mock import Say
from tests.hosts.install.clis import CLIS, Agent
from tests.hosts.install.providers import Provider
from tests.support import git, write

pytestmark = pytest.mark.host

IN_A_FOLDER = (
    "AGENTS.md",
    "GEMINI.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    ".claude/rules/a.md",
)
IN_THE_HOME = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".config/opencode/AGENTS.md")


def first_request(host, home, cwd):
    if CLIS[host].path is None:
        pytest.skip("needs the CLIs that .ci/install-hosts fetches")
    with Provider() as provider:
        Agent(CLIS[host], home.parent, cwd, provider).talk("Hello.", Say("Hello."))
        return provider.shown(0)


@pytest.mark.parametrize("host", CLIS)
def test_every_instruction_file_is_in_the_first_request(host, home, project):
    git(project, "init")
    cwd = project / "web"
    paths = [folder / name for folder in (project, cwd) for name in IN_A_FOLDER]
    paths += [cwd / "more.md", *(home.parent / name for name in IN_THE_HOME)]
    words = {str(path): f"zeppelin{number}x" for number, path in enumerate(paths)}
    for path in paths:
        write(path, f"{words[str(path)]}\n" + ("@./more.md\n" if path.parent == cwd else ""))
    expected = {words[path] for path in instruction_files_of(host, str(project), str(cwd))}
    assert expected and expected <= set(re.findall(r"zeppelin\d+x", first_request(host, home, cwd)))


@pytest.mark.parametrize("name", ["my_shop 店", "long-" * 45], ids=["short", "long"])
def test_claude_code_keeps_its_notes_where_they_are_searched(name, home, tmp_path):
    cwd = tmp_path / name / "web"
    cwd.mkdir(parents=True)
    git(cwd.parent, "init")
    folder = notes_directory(CLAUDE_CODE, str(cwd.parent), str(cwd.parent))
    write(Path(folder, "MEMORY.md"), "- zeppelin\n")
    assert "zeppelin" in first_request("claude-code", home, cwd)
