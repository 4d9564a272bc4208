import json

from tests.hosts.hook_senders import Gemini
from tests.support import write


def test_gemini_gets_the_recall_again_only_when_its_context_has_really_shrunk(project, memory, tmp_path):
    memory.capture("earlier", "zeppelin")
    assert "zeppelin" in Gemini(project).start()

    def prompt_at(tokens):
        transcript = write(
            tmp_path / "chat.jsonl", json.dumps({"type": "gemini", "tokens": {"input": tokens}})
        )
        Gemini(project).send("PreCompress", trigger="auto")
        return "zeppelin" in Gemini(project).prompt("next", transcript_path=str(transcript))

    assert [prompt_at(x) for x in (9000, 500_000, 150_000, 151_000)] == [False, False, True, False]
