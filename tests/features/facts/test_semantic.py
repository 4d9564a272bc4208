import os
import shutil
import sys

import pytest

from benchmarks.retrieval import MODEL
from memidx import Memory
from memidx.errors import SettingsError
from memidx.index.search.embedding import Model, load_model
from tests.support import write

FACTS = [
    "The canteen serves soup on Fridays.",
    "Invoices are paid within thirty days.",
    "Kittens sleep in the server room.",
]


@pytest.fixture(scope="session")
def hub():
    """Imported before any test moves HOME, so that the model is downloaded once for all runs."""
    pytest.importorskip("onnxruntime", reason="needs the extra `semantic`")
    module = pytest.importorskip("huggingface_hub")
    try:
        load_model(MODEL, os.devnull)
    except SettingsError as error:
        pytest.skip(str(error))
    return module


@pytest.fixture
def semantic(hub, project, memory_file):
    write(memory_file, "".join(f"- {fact}\n" for fact in FACTS))
    with Memory(project, config={"semanticModel": MODEL}) as memory:
        yield memory


@pytest.mark.model
def test_a_fact_is_found_by_meaning_with_no_word_in_common(semantic, memory):
    assert memory.search("where do cats nap?") == []
    assert [hit.content for hit in semantic.search("where do cats nap?")] == [FACTS[2]]
    assert semantic.search("quantum chromodynamics") == []


@pytest.mark.model
def test_a_question_that_the_model_cannot_read_is_answered_by_its_words(semantic, memory):
    memory.save("plugins", "插件的配置在飞书后台")
    memory.save("lunch", "周五聚餐")
    assert semantic.search("飞书插件配置") == memory.search("飞书插件配置") != []


@pytest.mark.model
def test_only_changed_text_is_embedded_again(semantic, project, monkeypatch):
    semantic.search("lunch")
    file = project / ".dsh-memory" / "MEMORY.md"
    write(
        file, file.read_text(encoding="utf-8") + "- Puppies visit on Mondays. <!-- id:m009 topic:pets -->\n"
    )
    embedded, embed = [], Model.embed
    monkeypatch.setattr(Model, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    with Memory(project, config={"semanticModel": MODEL}) as again:
        assert again.search("dogs")[0].topic == "pets"
    assert embedded == ["pets: Puppies visit on Mondays.", "dogs"]


@pytest.mark.model
def test_deleting_the_vectors_changes_no_answer(semantic, home):
    semantic.search("lunch")
    semantic.save("pets", "Puppies visit on Mondays.")
    before = semantic.search("animals at work")
    semantic.close()
    shutil.rmtree(home / "memidx" / "index")
    assert semantic.search("animals at work") == before != []


@pytest.mark.model
def test_meaning_reaches_neither_a_secret_nor_a_pending_fact(semantic, memory_file):
    write(memory_file, '- password = "purple elephants dancing"\n- [待裁决] Elephants dance.\n')
    assert semantic.as_model().search("purple elephants dancing") == []


@pytest.mark.model
def test_a_downloaded_model_needs_no_network_and_a_folder_works_too(hub, semantic, project, monkeypatch):
    by_name = semantic.search("cats")
    load_model.cache_clear()
    for name in ("list_repo_files", "snapshot_download"):
        monkeypatch.setattr(hub, name, None)
    assert semantic.search("cats") == by_name
    folder = os.path.dirname(hub.try_to_load_from_cache(MODEL, "tokenizer.json"))
    with Memory(project, config={"semanticModel": folder}) as memory:
        assert memory.search("cats") == by_name != []


@pytest.mark.model
@pytest.mark.parametrize(("name", "cause"), [("shop", "model.onnx"), ("gone", "no folder")])
def test_a_folder_with_no_model_is_refused_with_the_cause(hub, project, tmp_path, name, cause):
    with Memory(project, config={"semanticModel": str(tmp_path / name)}) as memory:
        memory.save("a", "Saving still works.")
        with pytest.raises(SettingsError, match=f"semanticModel.*{cause}"):
            memory.search("cats")


def test_without_the_extra_the_setting_says_what_to_install(project, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with (
        Memory(project, config={"semanticModel": str(tmp_path)}) as memory,
        pytest.raises(SettingsError, match=r"memidx\[semantic\]"),
    ):
        memory.search("cats")
