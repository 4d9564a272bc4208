"""The manual's examples run, its links lead somewhere, and it covers the product."""

import os
import re
import shutil
import subprocess
import sys

import click
import pytest
from markdown_it import MarkdownIt

from memidx import Memory, limits
from memidx.cli.group import make_group
from memidx.store.settings import Settings, key_of
from tests.support import ROOT, read

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def examples(page):
    """A command for each `console` block, made of its lines that start with `$`, and each `python` block."""
    for token in MarkdownIt().parse(read(page)):
        if token.info == "python":
            yield [sys.executable, "-c", token.content]
        elif token.info == "console":
            typed = re.findall(r"^\$ ((?:.*\\\n)*.*)", token.content, re.MULTILINE)
            yield ["bash", "-e", "-c", "\n".join(typed)]


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are written for a POSIX shell")
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda path: path.name)
def test_the_examples_run(page, project):
    environment = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    for command in examples(page):
        done = subprocess.run(command, cwd=project, env=environment, input="", capture_output=True, text=True)
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", re.sub(r"`[^`]*`", "", read(page)))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def command_paths(group, prefix=""):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from command_paths(command, f"{prefix}{name} ")
        elif not command.hidden:
            yield prefix + name


def test_the_manual_covers_every_command_method_setting_and_limit():
    def missing(names, page):
        text = read(ROOT / "docs" / page)
        return [name for name in names if f"`{name}" not in text]

    assert missing(command_paths(make_group()), "commands.md") == []
    assert missing([name for name in dir(Memory) if name[0] != "_"], "api.md") == []
    assert missing(map(key_of, Settings._fields), "settings.md") == []
    sizes = [f"{value:,}" for name, value in vars(limits).items() if name.isupper()]
    assert [size for size in sizes if size not in read(ROOT / "docs" / "settings.md")] == []


def test_the_demo_runs():
    done = subprocess.run(
        [sys.executable, ROOT / "examples" / "demo.py"], capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    assert "frozen" in done.stdout and done.stdout.count("ci-cache") == 2
    abilities = ("<memidx-briefing>", "Memory about src/payments.py", "then this worked", "is now at")
    for ability in (*abilities, "Recovered m005", "[similar]", "Merged into m002"):
        assert ability in done.stdout
    in_readme = "".join(
        x.content for x in MarkdownIt().parse(read(ROOT / "README.md")) if x.info == "console"
    )
    printed = [line for line in in_readme.splitlines() if not line.startswith(("$", "…"))]
    assert printed and [line for line in printed if line not in done.stdout.replace(os.sep, "/")] == []


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readme_leads_to_every_page(readme):
    pages = (f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))
    assert [page for page in pages if f"]({page})" not in read(ROOT / readme)] == []
