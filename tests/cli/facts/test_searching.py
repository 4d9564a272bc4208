from memidx.core.masking import MASK
from tests.support import write


def test_search_shows_facts_whole_and_pages_by_the_part_that_matched(cli, memory, memory_file):
    write(memory_file, "- Deploy with token=abcdefgh12345678 <!-- id:m001 -->\n")
    memory.page_save("Runbook", "Filler text. " * 200 + "Deploy with helm.", "execution")
    shown = cli("search", "how", "do", "we", "deploy").stdout
    assert f"Deploy with token={MASK}" in shown
    assert "[page] Runbook" in shown
    assert "…Deploy with helm.\n" in shown
    assert [hit["kind"] for hit in cli.json("search", "deploy", "--kind", "page")] == ["page"]


def test_a_question_may_start_with_dashes_or_be_missing(cli, memory):
    memory.save("git", "Never push with --force.")
    assert [hit["id"] for hit in cli.json("search", "--force")] == ["m001"]
    assert "nothing to search for" in cli("search").stderr
