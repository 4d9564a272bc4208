import shutil

import pytest

from memidx import MemidxWarning, Memory
from memidx.errors import ReadError
from tests.support import eventually, read, write


def fill(memory, root, size):
    write(root / ".dsh-memory" / "MEMORY.md", "- " + "x" * (size - 3) + "\n")
    memory.projects_add(root)
    return str(root)


def test_usage_counts_bytes_entries_and_sections(memory, memory_file):
    write(memory_file, "# T\r\n- loose\r\n## 约定\r\n- 甲\r\n## Empty\r\n## 约定\r\n- 乙\r\n")
    memory.save("indent", "Spaces.", section="Style")
    memory.save("indent", "Tabs.", section="Style")
    memory.archive(memory.save("old", "Gone.", section="Style").id)
    project, user = memory.usage()
    assert (project.path, project.bytes, project.limit) == (
        str(memory_file),
        memory_file.stat().st_size,
        10800,
    )
    assert (project.entries, project.pending, project.archived, project.runs) == (5, 1, 1, 4)
    sections = [(x.name, x.entries, x.pending) for x in project.sections]
    assert sections == [(None, 1, 0), ("约定", 2, 0), ("Empty", 0, 0), ("Style", 2, 1)]
    assert sum(x.bytes for x in project.sections) == project.bytes
    assert (user.scope, user.project, user.bytes, user.entries, user.sections) == ("user", None, 0, 0, ())
    assert memory.usage("all", conflicted=True) == [project]


def test_usage_creates_nothing_in_a_project(memory, project):
    assert [x.bytes for x in memory.usage("all")] == [0, 0]
    assert not list(project.iterdir())


def test_all_projects_come_fullest_first_a_page_at_a_time(memory, tmp_path):
    roots = [fill(memory, tmp_path / f"p{size}", size) for size in (300, 100, 200)]
    write(tmp_path / "p100" / ".dsh-memory" / "config.toml", "projectMaxBytes = 512\n")
    assert [x.project for x in memory.usage("all", limit=2)] == [roots[1], roots[0]]
    assert [x.project for x in memory.usage("all", limit=1, offset=2)] == [roots[2]]
    assert memory.usage_totals("all")[:4] == (5, 4, 600, 3)
    assert memory.usage_totals("both").bytes == 0


@pytest.mark.parametrize("watch", [False, True])
def test_a_changed_budget_applies_at_once(project, tmp_path, watch):
    with Memory(project, watch=watch) as memory:
        fill(memory, tmp_path / "other", 100)

        def limit():
            return memory.usage("all")[0].limit

        assert limit() == 10800
        memory.config_set("projectMaxBytes", 2000)
        assert limit() == 2000
        assert memory.audit_sql('select "limit", percent from projects').rows == [(2000, 5.0)]
        team = write(tmp_path / "other" / ".dsh-memory" / "config.toml", "projectMaxBytes = 1000\n")
        eventually(lambda: limit() == 1000)
        team.unlink()
        eventually(lambda: limit() == 2000)


def test_a_model_sees_the_usage_of_shared_projects_only(memory, tmp_path):
    shared, private = fill(memory, tmp_path / "a", 100), fill(memory, tmp_path / "b", 200)
    memory.projects_share(shared)
    assert private in [x.project for x in memory.usage("all")]
    assert {x.project for x in memory.as_model().usage("all")} == {shared, memory.project, None}
    assert memory.as_model().usage_totals("all").bytes == 100


def test_a_project_whose_folder_is_gone_drops_out(memory, tmp_path):
    root = fill(memory, tmp_path / "a", 100)
    assert memory.usage("all")[0].project == root
    shutil.rmtree(root)
    assert root not in [x.project for x in memory.usage("all")]


def test_an_unreadable_file_never_counts_as_empty(memory, memory_file):
    memory.save("language", "中文。")
    memory.usage()
    memory_file.write_bytes(read(memory_file).encode("gbk"))
    with pytest.raises(ReadError, match="UTF-8"):
        memory.usage()
    with pytest.warns(MemidxWarning, match="UTF-8"):
        assert [x.scope for x in memory.usage("all")] == ["user"]
