"""A tour of memidx: real commands, on copies of the example projects, in a home that is thrown away."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

EXAMPLES = Path(__file__).parent
# No other variable is passed on, since many can point an agent's settings out of the throw-away home.
KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "TERM", "LANG", "LC_ALL", "MEMIDX_LANG", "PYTHONPATH")


class Machine:
    """A home folder with the example projects, and Claude Code's transcripts of two conversations."""

    def __init__(self, user: Path) -> None:
        self.user, self.shop = user, user / "code" / "shop"
        self._environment = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
        self._environment |= {"HOME": str(user), "USERPROFILE": str(user)}
        for example in EXAMPLES.glob("*/MEMORY.md"):
            folder = user / "code" / example.parent.name / ".dsh-memory"
            folder.mkdir(parents=True)
            shutil.copy(example, folder)
        shutil.copytree(EXAMPLES / "shop" / "src", self.shop / "src")
        transcripts = user / ".claude" / "projects" / "shop"
        transcripts.mkdir(parents=True)
        for example in EXAMPLES.glob("conversations/*.jsonl"):
            text = example.read_text("utf-8").replace('"SHOP"', json.dumps(str(self.shop)))
            (transcripts / example.name).write_text(text, "utf-8")
        self._run(["git", "init", "-q"], capture=True)
        self.commit()

    def memidx(self, *args: str) -> None:
        """Show a memidx command, and run it."""
        show(f"memidx {shlex.join(args)}")
        self._run([sys.executable, "-m", "memidx", *args])

    def answer(self, *args: str, stdin: str = "") -> bytes:
        """Return what a memidx command prints."""
        return self._run([sys.executable, "-m", "memidx", *args], capture=True, stdin=stdin)

    def git(self, *args: str) -> None:
        """Show a git command, and run it."""
        show(f"git {shlex.join(args)}")
        self._run(["git", *args])

    def commit(self) -> None:
        """Commit all of the shop's files."""
        self._run(["git", "add", "."], capture=True)
        author = ["-c", "user.name=demo", "-c", "user.email=demo@example.invalid"]
        self._run(["git", *author, "commit", "-m", "Work"], capture=True)

    def hook(self, event: str, **fields: object) -> str:
        """Send memidx one of Claude Code's events, and return the text that the model would get."""
        payload = {"hook_event_name": event, "session_id": "today", "cwd": str(self.shop), **fields}
        reply = json.loads(self.answer("hook", "claude-code", stdin=json.dumps(payload)))
        return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def _run(self, command: list[str], capture: bool = False, stdin: str = "") -> bytes:
        done = subprocess.run(
            command,
            cwd=self.shop,
            env=self._environment,
            input=stdin.encode(),
            capture_output=capture,
            check=True,
        )
        return done.stdout


def say(text: str) -> None:
    click.secho(f"\n# {text}", fg="green")


def show(command: str) -> None:
    click.secho(f"$ {command}", bold=True)


def set_up_and_ask(machine: Machine) -> None:
    say("One command sets up the agents, and brings in their past conversations.")
    machine.memidx("setup", "--yes", "--conversations")
    say("Your history answers questions, for you and for any agent.")
    machine.memidx("search", "why did we not choose avif", "--limit", "1")
    say("Save a rule. Every new conversation starts with the rules and the latest work.")
    machine.memidx("save", "deploy-window", "Deploy on Tuesdays and Thursdays.", "--section", "Decisions")
    machine.memidx("briefing")


def follow_the_code(machine: Machine) -> None:
    say("A fact that is not in the briefing, such as an archived one, comes with the file that it is about.")
    machine.memidx("save", "retries", "retry_charge must reuse the first key.", "--file", "src/payments.py")
    machine.memidx("archive", "m004")
    machine.hook("SessionStart", source="startup")
    say("The agent reads src/payments.py, and is told:")
    path = machine.shop / "src" / "payments.py"
    click.echo(machine.hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(path)}))
    say("A command fails as one did in a past conversation. The agent is told what put it right:")
    error = "Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:5432"
    failed = {"tool_name": "Bash", "tool_input": {"command": "pnpm db:migrate"}, "error": error}
    click.echo(machine.hook("PostToolUseFailure", **failed))
    machine.answer("restore", "m004")
    machine.commit()
    say("The code moves on. Review finds the fact that it left behind.")
    machine.git("mv", "src/payments.py", "src/billing.py")
    machine.memidx("review", "--list")
    say("What git throws away can be brought back.")
    machine.memidx("save", "refunds", "Refunds over 500 euros need a second approval.")
    machine.git("reset", "-q", "--hard")
    machine.memidx("recover")
    machine.memidx("recover", "--yes")


def settle_a_conflict(machine: Machine) -> None:
    say("A contradiction is frozen until a person settles it. The journal says who changed what.")
    machine.memidx("save", "deploy-window", "Deploy on any weekday.")
    machine.memidx("conflicts")
    machine.memidx("resolve", "m006", "keep-b", "--yes")
    machine.memidx("history", "--limit", "3")


def import_and_tidy(machine: Machine) -> None:
    say("Other tools' rule files come in. Review finds what repeats a fact, and one command merges the two.")
    rules = "## Caching\n\n- The Redis cache keeps product pages for 300 seconds.\n"
    (machine.shop / "CLAUDE.md").write_text(rules, "utf-8")
    machine.memidx("import", "CLAUDE.md")
    machine.memidx("review", "--list")
    machine.memidx("review", "--merge", "m002", "m007")


def find_without_the_index(machine: Machine) -> None:
    say("Find by keywords, or parts of words, in every project.")
    machine.memidx("projects", "scan", "..")
    query = ("find", "--all", "部署", "cache", "timeout")
    machine.memidx(*query)
    before = machine.answer(*query, "--json")
    say("Markdown is the only truth: delete the index, and the answer is the same.")
    show("rm -r ~/.dsh/memidx/index")
    shutil.rmtree(machine.user / ".dsh" / "memidx" / "index")
    machine.memidx(*query)
    if machine.answer(*query, "--json") != before:
        sys.exit("The answers differ.")


TOUR = (set_up_and_ask, follow_the_code, settle_a_conflict, import_and_tidy, find_without_the_index)

if __name__ == "__main__":
    if not shutil.which("git"):
        sys.exit("The tour needs git.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        example_machine = Machine(Path(scratch).resolve())
        for part in TOUR:
            part(example_machine)
    say("In a project of your own, `memidx ui` shows all of this in a browser.")
