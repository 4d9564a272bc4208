"""A tour of memidx: real commands, on copies of the example projects, in a home that is thrown away."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

EXAMPLES = Path(__file__).parent


def tour(user: Path) -> None:
    for example in EXAMPLES.glob("*/MEMORY.md"):
        shutil.copytree(example.parent, user / "code" / example.parent.name / ".dsh-memory")
    home = user / ".dsh"
    environment = os.environ | {"HOME": str(user), "USERPROFILE": str(user), "MEMIDX_HOME": str(home)}

    def run(*args: str, capture: bool = False) -> bytes:
        if not capture:
            click.secho(f"$ memidx {shlex.join(args)}", bold=True)
        options = {"cwd": user / "code" / "shop", "env": environment, "capture_output": capture}
        return subprocess.run([sys.executable, "-m", "memidx", *args], check=True, **options).stdout

    def say(text: str) -> None:
        click.secho(f"\n# {text}", fg="green")

    say("Save what was learned. Saying it again adds nothing.")
    run("save", "deploy-window", "Deploy on Tuesdays and Thursdays.", "--section", "Decisions")
    run("save", "deploy-window", "deploy on tuesdays and thursdays")
    say("A contradiction is frozen for a person to settle. A model gets only the old fact, marked.")
    run("save", "deploy-window", "Deploy on any weekday.")
    run("conflicts")
    run("read", "--scope", "project", "--topic", "deploy-window")
    say("Find by keywords, or parts of words, in every project.")
    run("projects", "scan", "..")
    query = ("find", "--all", "部署", "cache", "timeout")
    run(*query)
    before = run(*query, "--json", capture=True)
    say("Markdown is the only truth: delete the index, and the answer is the same.")
    click.secho("$ rm -r ~/.dsh/memidx/index", bold=True)
    shutil.rmtree(home / "memidx" / "index")
    run(*query)
    if run(*query, "--json", capture=True) != before:
        sys.exit("The answers differ.")
    say("Settle the conflict. The journal says who changed what.")
    run("resolve", "m004", "keep-b", "--yes")
    run("history")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        tour(Path(scratch).resolve())
