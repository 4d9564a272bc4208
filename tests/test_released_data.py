"""A home and three projects, exactly as version 0.1.0 wrote them, still open whole.

`released_data.json` maps each file's path to its text. The facts are invented. The shop's memory went through
an update, a merge that renumbered an entry, a `forget` of the landlord's name, a conflict and a delete.
"""

import json

import pytest

from memidx import Memory
from tests.support import ROOT, git, read, write

FILES = json.loads(read(ROOT / "tests" / "released_data.json"))
IN_USE = {
    "m001": "Install with pnpm, never npm.",
    "m002": "The checkout timeout is 1.5 s.",
    "m003": "部署前先运行 `make migrate`。",
    "m007": "C# files use four spaces; `a != b` is never `!(a == b)`.",
    "m008": "Prices are kept in cents.",
    "m009": "Receipts go through the mail queue.",
}
FORGOTTEN = "- The landlord is Quillon Varga. <!-- id:m004 topic:landlord at:2027-01-02 -->\n"


@pytest.fixture
def old(tmp_path, project):
    for name, text in FILES.items():
        root = json.dumps(str(tmp_path))[1:-1] if name.endswith(".json") else str(tmp_path)
        write(tmp_path / name, text.replace("@ROOT@", root))
    git(project, "init", "-q", "-b", "main")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Remember")
    with Memory(project) as memory:
        yield memory


def test_every_fact_and_page_is_there(old):
    assert {x.id: x.content for x in old.as_model().list("project")} == IN_USE
    assert [(x.pending.id, x.a.id) for x in old.conflicts()] == [("m010", "m002")]
    assert [x.id for x in old.list(archived=True)] == ["m005", "m006"]
    assert [x.id for x in old.as_model().list(archived=True)] == ["m006"]
    assert [x.content for x in old.list("user")] == ["Answer briefly."]
    assert {x.title for x in old.page_list()} == {"Release steps", "Rollback", "Editor"}
    assert "Tag the commit" in old.page_show("发布").content
    assert list(old.page_show("Rollback").backlinks) == ["Release steps"]


def test_the_turns_are_found_and_only_in_their_project(old):
    assert {f"Why is the {x} page slow?" for x in ("coupon", "stock", "refund")} <= {
        turn.user for turn in old.turns()
    }
    assert "basket query" in old.search("basket slow", kind="turn")[0].content  # it had been evicted
    assert old.search("vault", "all") == []


def test_the_settings_and_marks_hold(old, tmp_path):
    assert (old.config()["userMaxBytes"], old.config()["autoRecall"]) == (6000, True)
    assert old.at(tmp_path / "library").config()["projectMaxBytes"] == 9000
    assert [x.content for x in old.as_model().find("stderr", "all")] == ["The library logs to stderr."]
    assert old.at(tmp_path / "client").ignored


def test_the_journals_verify_and_go_on(old, project):
    report = old.verify("all")
    assert (report.ok, report.findings, report.skipped) == (True, (), 0)
    assert [change.op for change in old.history("m001", "project")] == ["update", "save"]
    assert git(project, "status", "--porcelain").stdout == ""
    assert old.save("tax", "Prices include tax.").id == "m012"
    assert old.undo("project").action == old.undo("project").action == "undone"  # and the old delete
    assert old.find("linter") and old.verify("all").ok


def test_a_hand_edit_of_an_old_fact_is_noticed(old, memory_file):
    write(memory_file, read(memory_file).replace("in cents", "in euros"))
    assert [finding.id for finding in old.verify().findings] == ["m008"]


def test_what_was_forgotten_stays_so(old, tmp_path, memory_file):
    journal = memory_file.with_name("runs.jsonl")
    saved = next(x for x in map(json.loads, read(journal).splitlines()) if x.get("id") == "m004")
    del saved["forgotten"]
    # A branch from before the `forget` brings the record back, text and all.
    write(journal, read(journal) + json.dumps(saved | {"text": FORGOTTEN}) + "\n")
    assert "Quillon" not in str([old.history(), old.search("landlord Quillon", "all"), old.turns()])
    old.save("tax", "Prices include tax.")
    old.rebuild()
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in written if b"Quillon" in path.read_bytes()] == []
