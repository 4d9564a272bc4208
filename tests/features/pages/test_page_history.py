import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx.core.pages.delta import Delta, delta_between, old_text
from memidx.errors import AmbiguousError, ChangedError, InputError, NotFoundError
from tests.support import journal_of, read, write

TOKEN = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
PIECES = [
    "line one\n",
    "two\n",
    "\n",
    "\r\n",
    "\r",
    "中文。",
    "A clause, " * 60,
    "<!-- memidx:saved AAAABBBB -->\n",
]
TEXTS = st.none() | st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@pytest.fixture
def path(project):
    return project / ".dsh-memory" / "knowledge" / "Deploy.md"


def save(memory, content, **options):
    return memory.page_save("Deploy", content, "execution", **options)


def holders(word, *roots):
    return [x for root in roots for x in root.rglob("*") if x.is_file() and word.encode() in x.read_bytes()]


@given(TEXTS, TEXTS)
def test_a_delta_leads_back_to_exactly_the_old_text(old, new):
    assert old_text(delta_between(old, new), new) == old


@pytest.mark.parametrize("parts", ["0+99", "7", "x"])
def test_a_delta_that_does_not_fit_is_refused(parts):
    with pytest.raises(ValueError, match=parts[-1]):
        old_text(Delta("ab", parts), "short")


@pytest.mark.parametrize("between", ["\n", " "])
def test_the_journal_grows_with_the_changes_and_every_save_undoes_exactly(memory, memory_file, path, between):
    steps, texts = [], []
    for number in range(40):
        steps.insert(number // 2, f"Step {number} takes {'some care and ' * 14}time.")
        save(memory, between.join(steps))
        texts.append(read(path))
    assert max(len(json.dumps(record)) for record in journal_of(memory_file)[5:]) < 450
    for text in reversed(texts):
        assert read(path) == text
        memory.undo()
    assert not path.exists()


def test_undo_works_after_git_converted_the_line_ends(memory, path):
    save(memory, "Tag.\nPush.")
    first = read(path)
    save(memory, "Tag.\nWait.")
    write(path, read(path).replace("\n", "\r\n"))
    memory.undo()
    assert read(path) == first


def test_a_record_with_the_whole_old_text_still_undoes(memory, memory_file, path):
    save(memory, "one")
    first = read(path)
    save(memory, "two")
    *earlier, last = journal_of(memory_file)
    del last["wasParts"]
    lines = [json.dumps(record) + "\n" for record in (*earlier, last | {"was": first})]
    write(memory_file.with_name("runs.jsonl"), "".join(lines))
    memory.undo()
    assert read(path) == first


def test_a_save_beside_a_typed_secret_is_undone(memory, memory_file, path):
    save(memory, "one")
    before = read(write(path, read(path) + f"\nCI uses {TOKEN}\n"))
    save(memory, "two")
    assert memory.undo().action == "undone" and read(path) == before
    assert TOKEN not in read(memory_file.with_name("runs.jsonl"))


@pytest.mark.parametrize("padding", range(560, 600, 13))
def test_no_part_of_a_removed_secret_reaches_the_journal(memory, memory_file, path, padding):
    write(path, f"{'x' * padding} {TOKEN}\n")
    memory.page_edit("Deploy", f"{'x' * padding} gone")
    journal = read(memory_file.with_name("runs.jsonl"))
    assert TOKEN[:8] not in journal and TOKEN[-6:] not in journal
    assert "masked" in memory.undo(txn=journal_of(memory_file)[-1]["txn"]).message


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_save_that_removed_a_secret_is_undone_but_for_that_secret(memory, memory_file, path, line_end):
    other = TOKEN[:-3] + "Zq8"
    text = f"## Core content\n\nTag first.\nCI uses {TOKEN}\n\n## Mine\n\nCI uses {other}\n"
    before = read(write(path, text.replace("\n", line_end)))
    save(memory, "Push.")
    assert "ghp_" not in read(memory_file.with_name("runs.jsonl"))
    undone = memory.undo()
    assert undone.action == "undone" and "secret masked" in undone.message
    assert read(path) == before.replace(TOKEN, "[memidx:masked]")


def test_a_save_is_undone_whose_removed_lines_look_like_a_secret_only_together(memory, path):
    save(memory, "Log in with the password\nof the day.\nThen open\nMaple#1384 and wait.")
    save(memory, "of the day.\nThen open")
    assert (
        memory.undo().action == "undone"
        and "password\nof the day.\nThen open\n[memidx:masked] and" in read(path)
    )


def test_a_forgotten_page_leaves_past_and_future_conversations(memory, project, home):
    code = "```sh\nmake test\nssh -J quokka-gate deploy@quokka-prod\n```"
    save(memory, "The quokka sleeps at night.")
    save(memory, f"## Steps\n\n1. Feed the `quokka` first. Then wait.\n- 先给袋鼠喂食。再部署。\n\n{code}")
    said = (
        "Steps: feed the **quokka** first. 先给袋鼠喂食。 `ssh -J quokka-gate deploy@quokka-prod`, make test"
    )
    for session in ("before", "after"):
        memory.capture(session, "The quokka sleeps at night?", said)
        if session == "before":
            memory.page_forget("Deploy")
    assert holders("quokka", project, home) == holders("袋鼠", project, home) == []
    assert [x.assistant for x in memory.turns()] == [
        "Steps: [forgotten]. [forgotten]。 `[forgotten]`, make test"
    ] * 2


def test_the_terms_that_a_forgotten_page_lists_stay_in_conversations(memory):
    save(memory, "Prerequisites:\n\n- PostgreSQL\n- `package.json`\n- Release documentation\n- db7.internal")
    said = "The release documentation names PostgreSQL and package.json as prerequisites for {}"
    memory.capture("before", "What is needed?", said.format("db7.internal"))
    memory.page_forget("Deploy")
    assert [x.assistant for x in memory.turns()] == [said.format("[forgotten]")]


def test_the_checksums_of_a_page_of_many_lines_are_no_secret(memory, path):
    save(memory, "\n".join(f"- Step {n} is next." for n in range(30)))
    before = read(path)
    save(memory, "Just tag.")
    memory.undo()
    assert read(path) == before
    assert memory.page_delete("Deploy").action == "deleted"


def test_a_forgotten_sentence_goes_also_where_a_turn_has_its_secret_masked(memory, path, home):
    write(path, f"The quokka cluster takes {TOKEN} from the bastion.\n\n{TOKEN}\n")
    memory.capture("before", f"Is {TOKEN} still valid?", read(path))
    memory.page_forget("Deploy")
    assert holders("quokka", home) == []
    assert [x.user for x in memory.turns()] == ["Is [memidx:masked] still valid?"]


def test_a_forgotten_fact_is_kept_out_of_later_turns_also_in_bold(memory, home):
    memory.forget(memory.save("door", "The door code is zebrafinch.").id)
    memory.capture("later", "Which code?", "The door code is **zebrafinch**.")
    assert holders("zebrafinch", home) == []


def test_forgetting_a_fact_wipes_its_words_from_a_pages_records(memory, project):
    fact = memory.save("office", "The office is on Quokka Street.")
    save(memory, "Intro.\nThe office is on Quokka Street.")
    save(memory, "Intro.\nThe office is on Main Street.")
    memory.forget(fact.id)
    assert holders("Quokka", project) == []


def test_a_deleted_page_comes_back_by_undo(memory, cli, path):
    save(memory, "Tag.")
    before = read(path)
    assert "Deleted" in cli("page", "delete", "deploy").stdout
    assert memory.page_list() == [] and not path.with_name("_index.md").exists()
    memory.undo()
    assert read(path) == before


def test_a_page_that_undo_could_not_return_is_not_deleted(memory, path):
    write(path, f"CI uses {TOKEN}\n")
    assert "page forget" in memory.page_delete("Deploy").message and path.exists()


@pytest.mark.parametrize("deleted_first", [False, True])
def test_a_forgotten_page_is_in_no_file(memory, cli, project, home, deleted_first):
    memory.page_save("Other", "First.", "knowledge")
    memory.page_save("Other", "Second.", "knowledge")
    save(memory, "The quokka feeds.")
    save(memory, "The quokka sleeps.")
    assert memory.search("quokka")
    if deleted_first:
        memory.page_delete("Deploy")
    assert "--yes" in cli("page", "forget", "Deploy", status=1).stderr
    assert memory.page_forget("Deploy").action == "forgotten"
    assert holders("quokka", project, home) == [] and holders("First.", project)
    assert memory.verify().ok and not memory.search("quokka")


def test_removing_needs_one_page_and_the_person(memory):
    save(memory, "Ours.", aliases=["Ship"])
    save(memory, "Mine.", scope="user")
    for name in ("page_delete", "page_forget"):
        with pytest.raises(AmbiguousError, match="--scope"):
            getattr(memory, name)("Deploy")
        with pytest.raises(NotFoundError):
            getattr(memory, name)("Ship")
        with pytest.raises(InputError, match="person"):
            getattr(memory.as_model(), name)("Deploy", scope="user")
    memory.page_delete("Deploy", scope="user")
    assert [page.content for page in memory.page_list()] == ["Ours."]


def test_an_edit_replaces_typed_text_too_and_outlasts_the_next_save(memory, path):
    save(memory, "Tag.\nPush.")
    write(path, read(path) + "\n## Mine\n\nOutdated.\n")
    seen = memory.page_show("Deploy")
    assert memory.page_edit("Deploy", seen.content, seen=seen).action == "unchanged"
    memory.page_edit("Deploy", "Tag.\r\nTell support.", seen=seen)
    assert memory.page_show("Deploy").content == "Tag.\nTell support."
    save(memory, "Sign.")
    assert memory.page_show("Deploy").content == "Sign.\n\nTell support."


def test_an_edit_adds_nothing_of_ours_to_a_plain_note_and_no_new_secret(memory, path):
    write(path, "# Deploy\n\nOld.\n")
    memory.page_edit("Deploy", "New.")
    assert memory.page_edit("Deploy", f"Use {TOKEN}").action == "rejected"
    assert read(path) == "# Deploy\n\nNew.\n"


def test_a_page_that_changed_since_it_was_seen_is_left_alone(memory, path):
    save(memory, "one")
    seen = memory.page_show("Deploy")
    save(memory, "two")
    with pytest.raises(ChangedError):
        memory.page_edit("Deploy", "three", seen=seen)
    with pytest.raises(ChangedError):
        memory.page_delete("Deploy", seen=seen)
    assert memory.page_show("Deploy").content == "two"
