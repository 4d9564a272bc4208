import json
import re
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest

from memidx.agent.conversation import Conversation
from memidx.agent.timer import start_timer
from tests.support import MEMIDX, eventually, lay_out_older_plugins, needs_data, read, write


@pytest.fixture
def zone():
    if not hasattr(time, "tzset"):
        pytest.skip("the time zone cannot be set here")
    with pytest.MonkeyPatch.context() as patch:
        yield lambda rule: (patch.setenv("TZ", rule), time.tzset())
    time.tzset()


@pytest.fixture
def receipts(home):
    log = home / "memory" / "_log.md"
    return lambda: read(log).splitlines() if log.exists() else []


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def contents(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def test_upkeep_rebuilds_what_is_derived_and_touches_no_project(
    memory, memory_file, project, home, cli, receipts
):
    memory.save("a", "One.")
    write(memory_file, read(memory_file) + "- Two. <!-- id:m009 topic:b -->\n")
    memory.save("tone", "Be brief.", scope="user")
    memory.save("tone", "Be thorough.", scope="user")
    memory.page_save("Style", "Short answers.", "persona")
    derived = [home / "memory" / "CONFLICTS.md", home / "memory" / "knowledge" / "_index.md"]
    for path in derived:
        path.unlink()
    before, facts = contents(project), read(home / "memory" / "MEMORY.md")
    assert cli.json("maintain")["findings"] == 1
    assert all(path.exists() for path in derived)
    assert (contents(project), read(home / "memory" / "MEMORY.md")) == (before, facts)
    (receipt,) = receipts()
    assert re.fullmatch(r"- \S+Z \[memory-timer\] .+ \(boundary \S+:00\.000Z\)", receipt)
    state = json.loads(read(home / "memory" / "timer-state.json"))
    assert (state["lastResult"], state["consecutiveFailures"]) == ("ok", 0)


def test_after_sleep_only_the_latest_day_is_made_up(memory, zone, receipts):
    zone("CST-8")
    memory.config_set("timer.dryRun", True)
    times = ("10-21T18:00:09", "10-22T17:59:59", "10-25T01:00:07", "10-25T01:01:07", "10-25T18:00:00")
    assert [bool(memory.maintain_if_due(utc(f"2026-{x}"))) for x in times] == [True, False, True, False, True]
    expected = "- 2026-10-25T01:00:07.000Z [memory-timer] dry-run fired (boundary 2026-10-24T18:00:00.000Z)"
    assert receipts()[1] == expected


@pytest.mark.parametrize("start", ["2026-03-27T12:00", "2026-10-23T12:00"])
@pytest.mark.parametrize("hour, minute", [(2, 0), (2, 30), (3, 0), (0, 0)])
def test_a_daylight_saving_change_neither_skips_nor_doubles_a_day(memory, zone, start, hour, minute):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    for key, value in {"dryRun": True, "hour": hour, "minute": minute}.items():
        memory.config_set(f"timer.{key}", value)
    memory.maintain_if_due(utc(start))
    ticks = (utc(start) + timedelta(minutes=15 * n) for n in range(3 * 96))
    days = [now.astimezone().day for now in ticks if memory.maintain_if_due(now)]
    assert days == [utc(start).day + n for n in (1, 2, 3)]


def test_processes_that_wake_together_make_one_run(project, receipts):
    command = [*MEMIDX, "maintain", "--if-due"]
    processes = [subprocess.Popen(command, cwd=project, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(receipts()) == 1


def test_the_person_is_told_of_repeated_failure_until_a_run_succeeds(memory, home, receipts):
    blocker = write(home / "memidx" / "index", "a file where the folder should be")
    told, day = Conversation(memory, "session").check, utc("2026-10-01T12:00")
    assert not memory.maintain_if_due(day).ok
    assert memory.maintain_if_due(day + timedelta(minutes=1)) is None and told() is None
    assert not memory.maintain_if_due(day + timedelta(1)).ok
    assert "in a row: 2" in told() and str(blocker) in told() and str(blocker) in receipts()[-1]
    blocker.unlink()
    assert memory.maintain_if_due(day + timedelta(2)).ok and told() is None


@pytest.mark.parametrize(
    "state", ["", "{", "[1]", '{"lastRun": 5}', '{"lastRun": "2999-01-01T00:00:00.000Z"}']
)
def test_a_broken_state_means_that_a_run_is_due(memory, home, state):
    memory.config_set("timer.dryRun", True)
    write(home / "memory" / "timer-state.json", state)
    assert memory.maintain_if_due() and not memory.maintain_if_due()
    assert not (home / "memidx" / "index").exists()


def test_a_disabled_timer_does_nothing(memory, receipts):
    memory.config_set("timer.enabled", False)
    assert memory.maintain_if_due() is None and receipts() == []


def test_the_timer_runs_in_the_background(memory, receipts):
    stop = start_timer(memory, first_seconds=0)
    assert "index compacted" in eventually(receipts)[0]
    stop()


@needs_data
def test_the_older_timers_state_and_log_carry_on(memory, project, home, zone, receipts):
    zone("CST-8")
    lay_out_older_plugins(project, home)
    before = receipts()
    assert memory.maintain_if_due(utc("2026-10-27T17:00")) is None
    assert memory.maintain_if_due(utc("2026-10-27T18:00")).ok
    assert receipts()[:-1] == before
