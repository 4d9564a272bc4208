"""How often two branches that each saved facts merge on a web site, where no merge driver runs."""

import json
import random
import subprocess
from pathlib import Path

from benchmarks.harness import MEMIDX, Bench, clean_env
from memidx import Memory

MERGES = 100
SHARED_FACTS = 50
FACTS_PER_BRANCH = 2
SECTIONS = ("Conventions", "Decisions", "Pitfalls")


def run(bench: Bench) -> None:
    with open(bench.data / "conversations" / "facts.jsonl", encoding="utf-8") as lines:
        by_topic = {row["topic"]: row["text"] for row in map(json.loads, lines)}
    rng = random.Random(bench.seed)
    outcomes = []
    for number in range(MERGES):
        chosen = rng.sample(sorted(by_topic), SHARED_FACTS + 2 * FACTS_PER_BRANCH)
        facts = [(topic, by_topic[topic], rng.choice(SECTIONS)) for topic in chosen]
        outcomes.append(_merge_two_branches(bench.scratch / f"merge-{number}", facts))
    bench.table(
        f"Merges: {SHARED_FACTS} facts, and {FACTS_PER_BRANCH} more on each of two branches",
        ["merges", "clean with no driver", "clean after `git pull` with the driver", "neither"],
        [[MERGES, *map(outcomes.count, ("web", "pull", "failed"))]],
    )


def _merge_two_branches(scratch: Path, facts: list[tuple[str, str, str]]) -> str:
    """Return what it took for `verify` to be clean, with every fact there: `web`, `pull` or `failed`."""
    ours, theirs, bare = (scratch / name for name in ("ours", "theirs", "bare.git"))
    env = clean_env(scratch / "user" / ".dsh") | {"GIT_CONFIG_NOSYSTEM": "1"}

    def git(cwd: Path, *arguments: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
        who = ("-c", f"user.name={cwd.name}", "-c", f"user.email={cwd.name}@example.invalid")
        command = ["git", *who, *map(str, arguments)]
        return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=check)

    def save_and_push(root: Path, new: list[tuple[str, str, str]], branch: str) -> None:
        with Memory(root, scratch / f"{root.name}-home") as memory:
            memory.config_set("projectMaxBytes", 1_000_000)
            for topic, content, section in new:
                memory.save(topic, content, section=section)
        git(root, "add", "-A")
        git(root, "commit", "-m", "Save facts")
        git(root, "push", bare, f"HEAD:refs/heads/{branch}")

    def is_clean(root: Path) -> bool:
        with Memory(root, scratch / f"{root.name}-home") as memory:
            return memory.verify(index=False).ok and not memory.lost() and len(memory.list()) == len(facts)

    scratch.mkdir()
    git(scratch, "init", "--bare", "-b", "main", bare)
    git(scratch, "init", "-b", "main", ours)
    save_and_push(ours, facts[:SHARED_FACTS], "main")
    git(scratch, "clone", bare, theirs)
    save_and_push(ours, facts[SHARED_FACTS:-FACTS_PER_BRANCH], "ours")
    save_and_push(theirs, facts[-FACTS_PER_BRANCH:], "theirs")
    merged = git(bare, "merge-tree", "--write-tree", "ours", "theirs", check=False)
    if merged.returncode:
        subprocess.run([*MEMIDX, "install", "git"], cwd=ours, env=env, capture_output=True, check=True)
        pulled = git(ours, "pull", "--no-rebase", "--no-edit", bare, "theirs", check=False)
        return "pull" if not pulled.returncode and is_clean(ours) else "failed"
    commit = git(bare, "commit-tree", merged.stdout.strip(), "-p", "ours", "-p", "theirs", "-m", "Merge")
    git(bare, "update-ref", "refs/heads/main", commit.stdout.strip())
    for root in (ours, theirs):
        git(root, "pull", "--ff-only", bare, "main")
    git(scratch, "clone", bare, "newcomer")
    return "web" if all(map(is_clean, (ours, theirs, scratch / "newcomer"))) else "failed"
