"""The commands that change one entry, tell its story and take it back."""

from tests.support import read, write


def test_conflicts_are_side_by_side_with_the_differing_words_marked(cli, memory):
    memory.save("db", "Use MySQL in production.")
    memory.save("db", "Use SQLite in production.")
    (row,) = [line for line in cli("conflicts").stdout.splitlines() if "production" in line]
    assert "Use «MySQL» in" in row and "Use «SQLite» in" in row
    (listed,) = cli.json("conflicts")
    assert (listed["topic"], listed["pending"]["id"], listed["others"][0]["id"]) == ("db", "m002", "m001")
    assert "MySQL" in cli("resolve", "m002", "keep-b").stderr
    assert memory.conflicts() == []


def test_each_change_shows_in_history_and_undo_takes_it_back(cli, memory):
    memory.as_model("s1").save("db", "MySQL")
    cli("edit", "m001", "--content", "-", input="SQLite \x1b[2J")
    cli("archive", "m001")
    cli("restore", "m001")
    cli("delete", "m001")
    told = cli("history", "m001").stdout
    assert "model  s1" in told and "- MySQL\n    + SQLite" in told and "\x1b" not in told
    assert [x["op"] for x in cli.json("history")] == ["delete", "restore", "archive", "update", "save"]
    assert [(x["op"], x["id"]) for x in cli.json("undo")] == [("save", "m001")]
    assert "Nothing to undo" in cli("undo", "--scope", "user", status=1).stderr


def test_forget_needs_a_yes(cli, memory):
    memory.save("door", "Code 4821")
    assert "Code 4821" in cli("forget", "m001", status=1).stderr
    assert len(memory.list()) == 1
    assert cli.json("forget", "m001", "--yes")["action"] == "forgotten"
    assert "4821" not in cli("history").stdout


def test_verify_exits_with_1_until_the_findings_are_accepted(cli, memory, memory_file):
    memory.save("db", "MySQL")
    write(memory_file, read(memory_file).replace("MySQL", "SQLite"))
    report = cli.json("verify", status=1)
    assert not report["ok"]
    assert [(x["kind"], x["id"], x["path"]) for x in report["findings"]] == [
        ("changed", "m001", str(memory_file))
    ]
    assert "当时的记忆" in cli("verify", "--at", "2999-01-01", status=1, env={"MEMIDX_LANG": "zh"}).stdout
    assert "No findings" in cli("verify", "--accept").stdout


def test_merge_gives_entries_that_share_an_id_their_own(cli, memory_file):
    write(memory_file, "- One. <!-- id:m001 topic:a -->\n- Two. <!-- id:m001 topic:b -->\n")
    assert "the later is now m002" in cli("merge").stdout
    assert cli.json("merge")["action"] == "unchanged"
