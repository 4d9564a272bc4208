"""How many made-up secrets reach no file, how much ordinary text is masked, and how fast."""

import json
import lzma
import tarfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.harness import Bench
from benchmarks.secret_samples import SETS, Sample, samples
from memidx import Memory
from memidx.core.masking import mask_secrets


def leaked(made_up: Sequence[Sample], folder: Path) -> list[Sample]:
    """Return the samples that survive masking, or that reach a file when each is saved as a fact."""
    project = folder / "project"
    project.mkdir(parents=True)
    leaks = []
    with Memory(project, folder / "home") as memory:
        for number, sample in enumerate(made_up):
            is_refused = memory.save(f"note-{number}", sample.text).action == "rejected"
            if not is_refused or sample.leaks_into(mask_secrets(sample.text)):
                leaks.append(sample)
    files = [file.read_bytes() for file in folder.rglob("*") if file.is_file()]
    return [x for x in made_up if x in leaks or any(x.secret.encode() in content for content in files)]


def sentences(data: Path) -> list[str]:
    """Return the technical sentences."""
    with lzma.open(data / "facts.jsonl.xz", "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def noted_facts(data: Path) -> list[str]:
    """Return the facts that agents noted in the real conversations."""
    lines = (data / "conversations" / "facts.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines]


def conversation_texts(data: Path) -> Iterator[str]:
    """Yield the prompts, answers and commands of the real conversations."""
    with tarfile.open(data / "conversations" / "transcripts.tar.xz") as archive:
        for member in archive:
            if not member.name.endswith(".jsonl"):
                continue
            for line in archive.extractfile(member):
                content = json.loads(line).get("message", {}).get("content", [])
                for block in [{"text": content}] if isinstance(content, str) else content:
                    if text := block.get("text") or block.get("input", {}).get("command"):
                        yield text


def run(bench: Bench) -> None:
    rows = []
    for name in SETS:
        made_up = samples(name, bench.seed)
        leaks = leaked(made_up, bench.scratch / f"secrets-{name}")
        rows.append([name, len(made_up), f"{1 - len(leaks) / len(made_up):.1%}"])
    bench.table("Made-up secrets", ["set", "secrets", "reach no file"], rows)

    rows = []
    for name, read in (("sentences", sentences), ("facts", noted_facts), ("messages", conversation_texts)):
        texts = list(read(bench.data))
        started = time.process_time()
        masked = sum(mask_secrets(text) != text for text in texts)
        seconds = time.process_time() - started
        rows.append([name, len(texts), masked, sum(len(text.encode()) for text in texts) / 1e6 / seconds])
    bench.table("Masking real text", ["kind", "texts", "masked", "MB a second"], rows)
