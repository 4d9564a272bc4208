import pytest

from benchmarks.neighbours import shares_named
from benchmarks.retrieval import MODEL
from memidx import Memory
from memidx.features.facts.neighbours import similar_pairs
from tests.features.facts.test_semantic import hub  # noqa: F401
from tests.support import DATA, needs_data, write

OLD = "The payment client retries failed requests 3 times."
NEW = "Failed payment requests get 5 retries."


@pytest.fixture
def model(memory):
    memory.save("retry-policy", OLD)
    memory.save("editor", "Use tabs.")
    return memory.as_model()


@pytest.mark.parametrize("topic", ["retry-policy", "attempts"])
def test_a_save_names_its_neighbour_and_the_advice_replaces_it(memory, model, topic):
    saved = model.save("attempts", NEW, files=["pay.py"])
    assert f"m001 (retry-policy): {OLD}" in saved.message and "m002" not in saved.message
    assert model.save(topic, NEW, "update", id="m001", scope="project").action == "updated"
    assert {(x.id, x.content, x.files) for x in memory.list()} == {
        ("m001", NEW, ("pay.py",)),
        ("m002", "Use tabs.", ()),
    }


def test_an_unrelated_save_names_nothing(model):
    assert model.save("tools", "Use pnpm.").message == "Saved m003 in project memory."


def test_an_archived_fact_is_named_but_no_frozen_or_obsolete_one(memory, model):
    model.save("retry-policy", "The payment client retries failed requests 4 times.")
    memory.archive("m001")
    first = model.save("attempts", NEW).message
    assert "3 times" in first and "4 times" not in first
    memory.archive("m001", obsolete=True)
    assert "times" not in model.save("tries", NEW + " Always.").message


def test_a_guess_at_a_secret_names_nothing(memory, memory_file):
    write(memory_file, "- staging password=Zebra7Quilt9Moose\n")
    assert "staging" not in memory.as_model().save("guess", "Zebra7Quilt9Moose").message


def test_the_same_sentence_under_another_topic_is_a_duplicate_but_a_bare_value_is_not(model):
    assert model.save("other", OLD.lower())[:2] == ("deduped", "m001")
    assert [model.save(topic, "8080").action for topic in ("api-port", "web-port")] == ["created"] * 2


def test_likely_repeats_are_listed_in_pairs(memory, model):
    model.save("payment-retries", "The payment client retries a failed request three times.")
    model.save("retry-policy", "The payment client retries failed requests 4 times.")
    folder = memory.store.folder(memory.project)
    pairs = similar_pairs(folder, *memory.store.documents(folder))
    assert [(x.older.id, x.newer.id) for x in pairs] == [("m001", "m003")]


def test_a_model_that_cannot_be_loaded_does_not_stop_a_save(model, project):
    with Memory(project, config={"semanticModel": "./gone"}) as broken:
        assert OLD in broken.save("attempts", NEW).message


@pytest.mark.model
def test_with_a_model_meaning_counts_too(hub, memory, project):  # noqa: F811
    memory.save("invoicing", "Invoices must be settled within thirty days.")
    assert "m001" not in memory.save("payment-terms", "A bill is due after one month.").message
    memory.undo()
    with Memory(project, config={"semanticModel": MODEL}) as semantic:
        assert "m001" in semantic.save("payment-terms", "A bill is due after one month.").message


@needs_data
def test_real_repeats_and_contradictions_are_named(tmp_path):
    named = shares_named(DATA, tmp_path / "bench", seed=1, unrelated=100)
    share = {label: sum(found) / len(found) for label, found in named.items()}
    assert share["same"] >= 0.75 and share["contradicts"] >= 0.55 and share["unrelated"] <= 0.1
