import time


def talk(memory, *turns):
    for user, assistant in turns:
        memory.capture("session", user, assistant)
        time.sleep(0.002)


def test_turns_come_by_subject_with_what_memory_holds_on_it(memory):
    memory.save("docker-cache", "Docker layers are cached in CI.")
    memory.save("docker-cache", "Docker layers are never cached.")
    memory.page_save("Report timezones", "The daily report uses UTC.", "knowledge")
    talk(
        memory,
        ("Why is the Docker build slow?", "The layer cache is thrown away."),
        ("The daily report lost orders", "The timezone differs from UTC."),
        ("Fix it", "Done."),
        ("Explain the Docker layer cache", "Each instruction makes a layer."),
    )
    _, docker, report = memory.compile().text.split("## Subject")
    assert "build slow" in docker and "Explain" in docker and "cached in CI" in docker
    assert "lost orders" in report and "Fix it" in report and "[[Report timezones]]" in report
    assert "never cached" not in docker + report


def test_a_compiled_turn_is_not_offered_again_even_once_evicted(memory, cli):
    memory.config_set("maxEntries", 1)
    talk(memory, ("zeppelin", ""))
    assert "zeppelin" in cli("compile", "--dry-run").stdout
    assert cli("compile").stdout.startswith("<memidx-compile>")
    assert cli.json("compile")["turns"] == 0
    assert "zeppelin" in memory.compile(again=True).text
    talk(memory, ("balloon", ""), ("airship", ""))
    text = memory.compile().text
    assert "balloon" in text and "airship" in text and "zeppelin" not in text


def test_a_backlog_comes_in_batches_and_only_to_its_own_project(memory, tmp_path):
    talk(memory, *((f"question {number} " + "word " * 700, "") for number in range(10)))
    (tmp_path / "blog").mkdir()
    memory.config_set("recallScope", "all")
    assert memory.at(tmp_path / "blog").compile().turns == 0
    first, second = memory.compile(), memory.compile()
    assert first.remaining == second.turns > 0 == second.remaining
    assert all((first.text + second.text).count(f"question {number} ") == 1 for number in range(10))


def test_the_request_is_not_captured_when_it_comes_back_as_a_prompt(memory):
    talk(memory, ("zeppelin", ""))
    assert not memory.capture("next-session", memory.compile().text, "Saved.")
