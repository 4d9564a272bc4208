"""Whatever two branches did, the merge loses nothing, verify is clean, and it stays so afterwards."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from memidx import Memory
from memidx.core.document import Document
from memidx.features.merge.three_way import merge
from tests.support import read, write

KINDS = ["new", "new", "append", "update", "edit", "move", "delete", "archive", "restore", "undo"]
STEP = st.tuples(
    st.sampled_from([*KINDS, "keep-a", "keep-b", "keep-both"]), st.integers(0, 5), st.integers(0, 4)
)


def take(memory, step):
    kind, which, words = step
    entries, archived, conflicts = memory.list(), memory.list(archived=True), memory.conflicts()
    archived = [x for x in archived if x.id not in {entry.id for entry in entries}]
    handle = entries[which % len(entries)].handle if entries else None
    if kind in ("new", "append", "update"):
        memory.save(f"topic-{which % 3}", f"fact {words}", kind, section=("Decisions", "Ops")[which // 3])
    elif kind == "undo":
        memory.undo()
    elif kind == "restore" and archived:
        memory.restore(archived[which % len(archived)].handle)
    elif kind.startswith("keep") and conflicts:
        memory.resolve(conflicts[which % len(conflicts)].pending.handle, kind)
    elif kind == "edit" and handle:
        memory.edit(handle, content=f"reworded {words}")
    elif kind == "move" and handle:
        memory.edit(handle, section="Pitfalls")
    elif kind in ("delete", "archive") and handle:
        getattr(memory, kind)(handle)


def text_of(root, name):
    path = root / ".dsh-memory" / name
    return read(path) if path.exists() else ""


def facts(memory):
    return {(x.topic, x.content) for x in (*memory.list(), *memory.list(archived=True))}


def merge_as_git_would(base, ours, theirs):
    new_ids = (f"m{number}" for number in range(100, 999))
    for name in ("MEMORY.md", "ARCHIVE.md"):
        documents = (Document(text_of(root, name)) for root in (base, ours, theirs))
        merged = merge(*documents, new_ids.__next__, archive=name == "ARCHIVE.md")
        write(ours / ".dsh-memory" / name, merged.document.text)
    added = text_of(theirs, "runs.jsonl").removeprefix(text_of(base, "runs.jsonl"))
    write(ours / ".dsh-memory" / "runs.jsonl", text_of(ours, "runs.jsonl") + added)


@settings(max_examples=settings().max_examples // 3)
@given(
    st.lists(STEP, max_size=5),
    st.lists(st.tuples(st.booleans(), STEP), min_size=2, max_size=10),
    st.lists(STEP, max_size=4),
)
@example([], [(True, ("keep-b", 0, 0)), (False, ("update", 0, 3)), (False, ("keep-a", 0, 0))], [])
@example([], [(True, ("keep-both", 0, 0)), (True, ("move", 0, 0)), (False, ("keep-b", 0, 0))], [])
@example([], [(False, ("keep-both", 0, 0)), (True, ("keep-both", 0, 0)), (True, ("update", 0, 2))], [])
@example([], [(False, ("keep-b", 0, 0)), (True, ("delete", 1, 0))], [])
def test_any_two_branches_merge_with_nothing_lost(shared, apart, afterwards):
    with tempfile.TemporaryDirectory() as folder:
        base, ours, theirs = (Path(folder, name) for name in ("base", "ours", "theirs"))
        base.mkdir()
        with Memory(base, home=Path(folder, "home")) as memory:
            for step in [("new", 0, 0), ("new", 0, 1), ("new", 1, 0), *shared]:
                take(memory, step)
            for root in (ours, theirs):
                shutil.copytree(base, root)
            sides = memory.at(ours), memory.at(theirs)
            for side, step in apart:
                take(sides[side], step)
            new = (facts(sides[0]) | facts(sides[1])) - facts(memory)

            merge_as_git_would(base, ours, theirs)

            merged = sides[0]
            assert new <= facts(merged)
            assert merged.verify(index=False).findings == ()
            merged.merge()
            for step in afterwards:
                assert merged.verify(index=False).findings == ()
                take(merged, step)
            while left := merged.list() or merged.list(archived=True):
                merged.delete(left[0].handle)
                assert merged.verify(index=False).findings == ()
