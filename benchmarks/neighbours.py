"""Whether a save's reply names the fact that it repeats or contradicts, and keeps quiet otherwise."""

import json
import lzma
import random
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench
from memidx import Memory
from memidx.core.fact import Fact, format_fact

UNRELATED = 300
WRITTEN_ID = "m900"  # for the old fact of a pair that brings its own

Line = dict[str, Any]


def run(bench: Bench) -> None:
    if not (bench.data / "conversations" / "pairs.jsonl").exists():
        bench.note("No conversations/pairs.jsonl, so a save's neighbours were not measured.")
        return
    named = shares_named(bench.data, bench.scratch / "neighbours", bench.seed)
    rows = [(label, len(found), sum(found) / len(found)) for label, found in named.items()]
    bench.table("A save's neighbours (model-labelled pairs)", ("saved fact", "saves", "share named"), rows)


def shares_named(
    data: Path, scratch: Path, seed: int, model: str = "", unrelated: int = UNRELATED
) -> dict[str, list[bool]]:
    """Return, by label, whether each save's reply named the old fact; for `unrelated` sentences, any fact."""
    facts, pairs = (
        [json.loads(line) for line in (data / "conversations" / name).read_text("utf-8").splitlines()]
        for name in ("facts.jsonl", "pairs.jsonl")
    )
    sentences = lzma.decompress((data / "facts.jsonl.xz").read_bytes()).splitlines()
    file = scratch / "project" / ".dsh-memory" / "MEMORY.md"
    file.parent.mkdir(parents=True)
    config = {"projectMaxBytes": 1_000_000, "semanticModel": model}
    named: dict[str, list[bool]] = {"same": [], "contradicts": [], "compatible": [], "unrelated": []}
    with Memory(scratch / "project", scratch / "home", config=config) as memory:

        def ids_in_reply(stored: Iterable[Line], new: Line) -> set[str]:
            lines = (format_fact(Fact(x["text"], x["id"], x["topic"], x["at"])) for x in stored)
            file.write_text("\n".join(["## Decisions", "", *lines, ""]), "utf-8")
            result = memory.as_model().save(new["topic"], new["text"])
            ids = set(re.findall(r"\bm\d{3,}\b", result.message))
            return ids if result.action == "deduped" else ids - {result.id}

        for pair in pairs:
            stored, old = [fact for fact in facts if fact["id"] != pair.get("new")], pair["old"]
            if not isinstance(old, str):
                stored.append({"id": WRITTEN_ID, "at": facts[-1]["at"]} | old)
                old = WRITTEN_ID
            named[pair["label"]].append(old in ids_in_reply(stored, pair))
        for line in random.Random(seed).sample(sentences, unrelated):
            named["unrelated"].append(bool(ids_in_reply(facts, json.loads(line))))
    return named
