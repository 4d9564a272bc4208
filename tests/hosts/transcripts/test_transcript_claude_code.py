import json
import tarfile

from memidx.core.transcript import Header
from memidx.hosts.transcripts import reader_for, transcripts_at
from tests.hosts.transcripts.samples import (
    AT,
    append,
    claude,
    claude_call,
    claude_result,
    lines,
    read,
    read_as_it_grows,
    story,
)
from tests.support import DATA, needs_data

NOTIFICATION = "<task-notification>done</task-notification>\nRead the output file."
REFUSAL = "The user doesn't want to proceed with this tool use. the user said:\nuse the other folder"


def grown(tmp_path, *records):
    return read_as_it_grows("claude-code", tmp_path / "chat.jsonl", map(lines, records))


def queue(operation, content=None, **fields):
    return {"type": "queue-operation", "operation": operation, "timestamp": AT, "content": content} | fields


def test_only_what_was_typed_said_run_and_changed_is_read(tmp_path):
    reading = grown(
        tmp_path,
        {"type": "summary", "summary": "Another conversation", "leafUuid": "elsewhere"},
        claude("user", "<command-name>/review</command-name>\n<command-args>the <b> tag</command-args>"),
        claude("user", "The skill's text", isMeta=True),
        claude("user", "<local-command-stdout>Bye</local-command-stdout>"),
        claude("user", "<system-reminder>be good</system-reminder>Fix the build"),
        claude("assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Looking."}]),
        claude_call("t1", "Bash", command="make all"),
        claude_call("t2", "Edit", file_path="/shop/a.py"),
        claude_call("t3", "Write", file_path="/shop/b.py"),
        claude_result("t2", "updated"),
        claude_result("t3", "<tool_use_error>Read it first</tool_use_error>", failed=True),
        claude_result("t1", "Exit code 2\nbuilding\nmake: cc: not found", failed=True),
        claude("user", "A subagent's task", isSidechain=True),
        claude("user", "Earlier, in short", isCompactSummary=True),
        claude("user", "<bash-input>git pull</bash-input>", cwd="/shop/src", gitBranch="fix"),
        {"type": "ai-title", "aiTitle": "Build repair"},
    )
    assert story(reading.events) == [
        ("prompt", "/review the <b> tag"),
        ("prompt", "Fix the build"),
        ("answer", "Looking."),
        ("file", "/shop/a.py"),
        ("command", "make all", True, "make: cc: not found"),
        ("prompt", "!git pull"),
    ]
    assert reading.header == Header("claude-code", "s1", "/shop", "fix", "Build repair")
    assert {x.at for x in reading.events} == {AT} and reading.skipped == 0


def test_an_answer_never_follows_a_prompt_that_it_does_not_answer(tmp_path):
    reading = grown(
        tmp_path,
        claude("user", "Interrupted question"),
        claude("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
        claude("assistant", "") | {"message": {"model": "<synthetic>", "content": "No response requested."}},
        claude("user", NOTIFICATION),
        claude("assistant", "The tests passed."),
    )
    assert story(reading.events) == [
        ("prompt", "Interrupted question"),
        ("wake", ""),
        ("answer", "The tests passed."),
    ]


def test_each_prompt_typed_during_a_turn_is_read_once(tmp_path):
    def attached(prompt):
        return {
            "type": "attachment",
            "timestamp": AT,
            "attachment": {"type": "queued_command", "prompt": prompt},
        }

    reading = grown(
        tmp_path,
        *(queue("enqueue", NOTIFICATION), queue("enqueue", "/exit")),
        *(queue("enqueue", "a slip of the"), queue("popAll", "a slip of the")),
        *(queue("enqueue", "the next turn"), queue("dequeue"), claude("user", "the next turn")),
        *(queue("enqueue", "in an old version"), queue("remove")),
        *(queue("enqueue", "in a later one"), queue("remove"), attached("in a later one")),
        *(queue("enqueue", "at present"), queue("remove", "at present", reason="x"), attached("at present")),
        *(claude_call("t1", "Bash", command="rm -r out"), claude_call("t2", "Read", file_path="x")),
        *(claude_result("t1", REFUSAL, failed=True), claude_result("t2", REFUSAL, failed=True)),
    )
    typed = ["the next turn", "in an old version", "in a later one", "at present", "use the other folder"]
    assert story(reading.events) == [("prompt", text) for text in typed]


def test_plans_and_questions_are_the_agents_and_choices_the_persons(tmp_path):
    plan = (
        "Implement the following plan:\n# Cache\nIf you need specific details from before exiting plan mode"
    )
    reading = grown(
        tmp_path,
        claude("user", plan, planContent="# Cache"),
        claude_call("t1", "AskUserQuestion", questions=[{"question": "Which store?"}]),
        claude_result("t1", 'User has answered your questions: "Which store?"="Redis 7". You can now go on.'),
    )
    assert story(reading.events)[1:] == [
        ("answer", "# Cache"),
        ("answer", "Which store?"),
        ("prompt", "Redis 7"),
    ]


def test_transcripts_are_found_where_the_environment_says(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    main = append(tmp_path / "projects/-shop/s1.jsonl", lines(claude("user", "x")))
    task = lines(claude("user", "the task", isSidechain=True))
    subagent = append(tmp_path / "projects/-shop/s1/subagents/agent-1.jsonl", task)
    reader = reader_for("claude-code")
    assert {x.path for x in reader.on_machine()} == {str(main), str(subagent)}
    before = reader.of_session("s1", "/shop")
    assert before.path == str(main) and before.signature != reader.in_file(append(main, b"\n"))[0].signature
    assert read("claude-code", subagent).header.subagent and not read("claude-code", main).header.subagent


@needs_data
def test_real_conversations_keep_every_labelled_answer_and_nothing_injected(tmp_path):
    with tarfile.open(DATA / "conversations" / "transcripts.tar.xz") as archive:
        for member in archive:
            append(tmp_path / member.name, archive.extractfile(member).read())
    readings = [reader_for(x.host).read(x) for x in transcripts_at(tmp_path)]
    assert len(readings) == 273 and not any(x.skipped or x.more for x in readings)
    prompts = [event.text for x in readings for event in x.events if event.kind == "prompt"]
    assert not [x for x in prompts if x.startswith(("<", "[Request", "This session is", "The user "))]
    kept = {x.header.session: " ".join(f"{event.text} {event.error}" for event in x.events) for x in readings}
    for line in (DATA / "conversations" / "questions.jsonl").read_text("utf-8").splitlines():
        question = json.loads(line)
        answer = " ".join(question["answer"].lower().split())
        assert any(answer in " ".join(kept[x].lower().split()) for x in question["sessions"])
