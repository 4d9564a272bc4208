import csv
import io
import json

import pytest

from memidx import Memory
from tests.support import lay_out_older_plugins, needs_data, read, write

TOKEN = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"


@pytest.fixture
def filled(memory, memory_file):
    write(
        memory_file,
        "# Mine\n\n- above all sections\n\n## 约定\n\n- twice\n- twice\n- x y <!-- id:m007 owner:ops -->\n",
    )
    memory.save("indent style", "Tabs --> <!-- id:m1 -->", section="Odd #", area="web app")
    memory.save("indent style", "Spaces.")
    memory.archive(memory.save("old", "Retired.").id)
    memory.archive(memory.save("older", "Wrong.").id, obsolete=True)
    memory.save("editor", "Vim.", scope="user")
    memory.page_save("Deploy", "- Tag\u2028it.\n\n[[Style]]", "execution", aliases=["Ship"])
    memory.page_save("Style", "Brief.", "persona")
    return memory


@pytest.fixture
def elsewhere(tmp_path):
    (tmp_path / "new").mkdir()
    with Memory(tmp_path / "new", tmp_path / "new-home") as memory:
        yield memory


def records(memory):
    return [json.loads(line) | {"project": None} for line in memory.export().splitlines()]


def test_a_backup_imports_back_the_same_and_only_once(filled, elsewhere, tmp_path):
    backup = write(tmp_path / "backup.jsonl", filled.export())
    elsewhere.import_(backup)
    assert records(elsewhere) == records(filled) and len(records(filled)) == 11
    assert len(elsewhere.conflicts()) == 1 and elsewhere.verify().ok
    assert set(elsewhere.import_(backup).counts) == set(filled.import_(backup).counts) == {"deduped"}
    assert elsewhere.save("next", "A new fact.").id == "m012"


@needs_data
def test_the_older_plugins_memory_survives_a_backup(memory, project, home, elsewhere, tmp_path):
    lay_out_older_plugins(project, home)
    elsewhere.import_(write(tmp_path / "backup.jsonl", memory.export()))
    assert records(elsewhere) == records(memory)


def test_a_lost_file_gets_its_ids_back_though_the_journal_knows_them(memory, memory_file, tmp_path):
    memory.save("a", "One.")
    memory.save("b", "Two.")
    before, backup = records(memory), write(tmp_path / "backup.jsonl", memory.export())
    memory_file.unlink()
    memory.import_(backup)
    assert records(memory) == before


def test_a_backup_takes_no_id_that_was_used_and_freezes_what_it_contradicts(memory, elsewhere, tmp_path):
    memory.save("db", "MySQL.")
    memory.save("ci", "Actions.")
    elsewhere.save("db", "PostgreSQL.")
    elsewhere.delete(elsewhere.save("gone", "Deleted.").id)
    elsewhere.import_(write(tmp_path / "backup.jsonl", memory.export()))
    assert [(x.id, x.content, x.pending) for x in elsewhere.list()] == [
        ("m001", "PostgreSQL.", False),
        ("m003", "Actions.", False),
        ("m004", "MySQL.", True),
    ]
    assert [x.id for x in elsewhere.conflicts()[0].others] == ["m001"]


@pytest.mark.parametrize("form", ["jsonl", "markdown"])
def test_an_export_of_all_projects_does_not_run_them_together(memory, elsewhere, tmp_path, form):
    for name in ("old/new", "old/other"):
        (tmp_path / name).mkdir(parents=True)
        memory.at(tmp_path / name).save("name", name)
    done = elsewhere.import_(write(tmp_path / "all.txt", memory.export(form, "all")))
    assert done.counts == {"created": 1, "skipped": 1}
    assert [entry.content for entry in elsewhere.list()] == ["old/new"]


@pytest.mark.parametrize("field", [{"id": "m1 -->"}, {"extra": "--> - forged"}, {"at": "today"}, {"id": 3}])
def test_a_doctored_backup_forges_nothing(memory, tmp_path, field):
    line = json.dumps({"kind": "fact", "content": "text"} | field)
    assert memory.import_(write(tmp_path / "backup.jsonl", line)).counts == {"rejected": 1}
    assert memory.list() == []


def test_markdown_imports_back_with_each_fact_in_its_place(filled, elsewhere, tmp_path):
    elsewhere.import_(write(tmp_path / "all.md", filled.export("markdown")))
    back = records(elsewhere)
    assert [x for x in records(filled) if x["kind"] != "page" and x not in back] == []


def test_only_the_backup_is_unmasked(memory, memory_file):
    write(memory_file, f"- CI uses {TOKEN}\n")
    assert TOKEN in memory.export()
    for form in ("csv", "markdown"):
        assert "CI uses [memidx:masked]" in memory.export(form)


def test_a_formula_opens_as_text(memory):
    memory.save("@sum", "=1+1")
    (row,) = csv.DictReader(io.StringIO(memory.export("csv")))
    assert (row["topic"], row["content"]) == ("'@sum", "'=1+1")


def test_importing_a_memory_into_itself_changes_nothing(filled, memory_file):
    before = read(memory_file)
    assert set(filled.import_(memory_file.parent).counts) == {"deduped", "skipped"}
    assert read(memory_file) == before
