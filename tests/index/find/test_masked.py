"""A model's keywords never match what masking hides, though only the listed facts are masked."""

import pytest

from memidx import Memory
from memidx.core import rows
from tests.support import write

LINES = (
    "- The deploy password=Zanzibar7Quokka! is rotated. <!-- id:m001 topic:deploy at:2026-01-03 -->\n"
    "- Rotated weekly. <!-- id:m002 topic:password=Zanzibar7Quokka! at:2026-01-02 -->\n"
    "- Zanzibar is the staging cluster. <!-- id:m003 topic:clusters at:2026-01-01 -->\n"
)


@pytest.mark.parametrize("watch", [False, True])
@pytest.mark.parametrize("before_the_build", [False, True])
def test_a_secret_scores_nothing_in_another_project(memory, project, tmp_path, watch, before_the_build):
    file = tmp_path / "other" / ".dsh-memory" / "MEMORY.md"
    write(file, LINES if before_the_build else "")
    memory.projects_scan(tmp_path / "other", share=True)
    memory.rebuild()
    write(file, LINES)
    with Memory(project, watch=watch) as person:
        model = person.as_model()
        assert [hit.id for hit in person.find("zanzibar", "all")] == ["m002", "m001", "m003"]
        assert [hit.id for hit in model.find("zanzibar", "all", 1)] == ["m003"]
        assert [hit.score for hit in model.find("zanzibar rotated", "all")] == [1, 1, 1]


def test_a_query_masks_no_fact_that_the_build_found_clean(memory, tmp_path, monkeypatch):
    write(tmp_path / "other" / ".dsh-memory" / "MEMORY.md", LINES)
    memory.projects_scan(tmp_path / "other", share=True)
    memory.rebuild()
    masked, mask = [], rows.mask
    monkeypatch.setattr(rows, "mask", lambda text: masked.append(text) or mask(text))
    assert [hit.id for hit in memory.as_model().find("staging", "all")] == ["m003"]
    assert masked == []
