"""In a large index, `verify` reads only its own projects' rows, and `all` reads everything."""

from pathlib import Path

import pytest

from memidx import Memory
from memidx.index import integrity
from tests.support import write


@pytest.fixture
def index_path(project, memory_file, tmp_path, monkeypatch):
    monkeypatch.setattr(integrity, "SMALL_INDEX_BYTES", 0)
    for file, name in ((memory_file, "Ours"), (tmp_path / "other" / ".dsh-memory" / "MEMORY.md", "Theirs")):
        write(file, "".join(f"- {name} number {n}, with some words to fill a page.\n" for n in range(400)))
    with Memory(project) as memory:
        memory.projects_add(project, tmp_path / "other")
        memory.rebuild()
        return Path(memory.audit_database())


def overwrite_the_page_with(path, text):
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(text) // 4096 * 4096)
        file.write(b"\xa5" * 4096)


def kinds(memory, scope):
    return [finding.kind for finding in memory.verify(scope).findings]


def test_damage_to_the_projects_own_rows_is_found_and_repaired(index_path, project):
    overwrite_the_page_with(index_path, b"Ours number 200,")
    with Memory(project) as memory:
        assert kinds(memory, "project") == ["stale"]
        assert kinds(memory, "all") == []


def test_damage_elsewhere_is_left_to_a_check_of_all(index_path, project):
    overwrite_the_page_with(index_path, b"Theirs number 200,")
    with Memory(project) as memory:
        assert kinds(memory, "project") == []
        assert kinds(memory, "all") == ["stale"]
        assert kinds(memory, "all") == []
        assert memory.find("theirs 200", "all")[0].content.startswith("Theirs number 200,")
