"""What is installed where, whether it runs, and the state of the memory: each fault with its mend."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Literal, NamedTuple

from memidx.api import Memory
from memidx.errors import MemidxError
from memidx.hosts.hook_failures import last_failures
from memidx.hosts.install import applying, commands
from memidx.hosts.install.parts import Probe, Target
from memidx.hosts.install.receipts import read_receipts
from memidx.hosts.install.registry import HOSTS, all_targets, installer_of
from memidx.store.discovery import is_no_project
from memidx.store.home import Home
from memidx.texts import t

PROBE_SECONDS = 30
_OLDEST_SQLITE = (3, 40)
_CAUSE_CHARS = 300


class Check(NamedTuple):
    subject: str  # a host's name, or: home, sqlite, settings, hosts, index, journal, hooks, timer
    status: Literal["ok", "warning", "problem"]
    message: str
    mend: str | None = None
    project: str | None = None
    paths: tuple[str, ...] = ()


def examine(home: str) -> list[Check]:
    """Changes no setting and no memory; it may build the index. Whatever fails becomes a check."""
    checks = [_home(home), _sqlite(), *_guarded("hosts", partial(_installations, home))]
    checks += _guarded("hooks", partial(_hook_failures, home))
    try:
        memory = Memory(None if is_no_project(".") else ".", home)
    except MemidxError as error:
        return [*checks, Check("settings", "problem", str(error), t("doctor.mend_settings"))]
    with memory:
        return (
            checks
            + _guarded("index", partial(_contents, memory))
            + _guarded("timer", partial(_timer, memory))
        )


def _guarded(subject: str, look: Callable[[], Iterator[Check]], project: str | None = None) -> list[Check]:
    try:
        return list(look())
    except (MemidxError, OSError) as error:
        return [Check(subject, "problem", str(error), t("doctor.mend_cause"), project)]


def _home(home: str) -> Check:
    nearest = Home(home).own_folder
    while not os.path.exists(nearest) and nearest != os.path.dirname(nearest):
        nearest = os.path.dirname(nearest)
    if os.path.isdir(nearest) and os.access(nearest, os.W_OK):
        return Check("home", "ok", home)
    return Check("home", "problem", t("doctor.unwritable", path=nearest), t("doctor.mend_home"))


def _sqlite() -> Check:
    with closing(sqlite3.connect(":memory:")) as connection:
        has_fts = connection.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0]
    if has_fts and sqlite3.sqlite_version_info >= _OLDEST_SQLITE:
        return Check("sqlite", "ok", sqlite3.sqlite_version)
    message = t("doctor.old_sqlite", version=sqlite3.sqlite_version)
    return Check("sqlite", "problem", message, t("doctor.mend_sqlite"))


def _installations(home: str) -> Iterator[Check]:
    def look(place: tuple[str, Target]) -> list[Check]:
        return _guarded(place[0], partial(_installation, *place), place[1].project)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = [check for checks in pool.map(look, all_targets(home)) for check in checks]
    if not found:
        mend = t("doctor.mend_none", hosts=", ".join(HOSTS))
        found = [Check("hosts", "warning", t("doctor.none_installed"), mend)]
    yield from found


def _installation(host: str, target: Target) -> Iterator[Check]:
    installer, receipts = installer_of(host), read_receipts(target.home)
    edits = applying.with_moved(host, installer.edits(target), target, receipts)
    texts: dict[str, str] = {}
    for edit in edits:
        with applying.reading(edit, target) as text:
            if text and edit.remove(text) != text:
                texts[edit.path] = text
    level = " --project" if target.project and installer.levels[0] == "user" else ""
    where = ["-C", target.project] if target.project else []
    again = t("doctor.mend_run", command=commands.typed(["memidx", *where, "install", host]) + level)
    check = partial(Check, host, project=target.project, paths=tuple(texts))
    if not texts:
        noted = any((x.host, x.project) == (host, target.project) for x in receipts)
        if noted and os.path.isdir(target.project or target.home):
            yield check("warning", t("doctor.vanished"), again)
        return
    # Where a variable has moved the host's folder, the files that are not there are not missing.
    present = {os.path.basename(path) for path in texts}
    edits = [x for x in edits if x.path in texts or os.path.basename(x.path) not in present]
    faults = []
    for edit in edits:
        with applying.reading(edit, target) as text:
            if edit.path not in texts:
                faults.append(check("problem", t("doctor.missing", path=edit.path), again))
                continue
            if edit.add(text or "") != text:
                faults.append(check("warning", t("doctor.outdated", path=edit.path), again))
            # A project's files may be a stranger's, so what runs is what memidx would put there.
            probes = edit.probes(edit.add("") if target.project else texts[edit.path])
        for probe in probes:
            if cause := _failure(probe):
                message = t(
                    "doctor.does_not_run", path=edit.path, command=commands.typed(probe.command), cause=cause
                )
                faults.append(check("problem", message, " ".join(commands.path_notes(target)) or again))
    faults += [check("warning", *obstacle) for obstacle in installer.obstacles(target)]
    yield from faults or [check("ok", t("doctor.runs"))]


def _failure(probe: Probe) -> str | None:
    """Why the command did not give its answer; None if it did."""
    env = os.environ | dict(probe.env)
    program = shutil.which(probe.command[0], path=env.get("PATH"))
    if program is None:
        return t("doctor.no_program", program=probe.command[0])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        try:
            done = subprocess.run(
                [program, *probe.command[1:]],
                input=probe.stdin.encode(),
                capture_output=True,
                cwd=empty,
                env=env,
                timeout=PROBE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return t("doctor.timed_out", seconds=PROBE_SECONDS)
        except (OSError, ValueError) as error:
            return str(error)
    if probe.expect.encode() in done.stdout:
        return None
    last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return last[:_CAUSE_CHARS] or t("doctor.no_answer")


def _hook_failures(home: str) -> Iterator[Check]:
    failures = last_failures(home)
    for failure in failures:
        yield Check("hooks", "warning", t("doctor.hook_failed", **failure._asdict()), t("doctor.mend_hook"))
    if not failures:
        yield Check("hooks", "ok", t("doctor.no_hook_failure"))


def _contents(memory: Memory) -> Iterator[Check]:
    report = memory.verify("all")
    if any(finding.kind == "stale" for finding in report.findings):
        yield Check("index", "warning", t("doctor.repaired"), t("doctor.mend_index"))
    else:
        yield Check("index", "ok", t("doctor.index_ok"))
    unusable = [x for x in report.findings if x.kind in ("unmerged", "unreadable")]
    edited = [x for x in report.findings if x.id and x.kind != "stale"]
    for finding in unusable:
        yield Check("journal", "problem", finding.advice, t("doctor.mend_cause"), paths=(finding.path,))
    if edited:
        message, paths = t("doctor.findings", count=len(edited)), tuple(dict.fromkeys(x.path for x in edited))
        yield Check("journal", "warning", message, t("doctor.mend_findings"), paths=paths)
    elif not unusable:
        yield Check("journal", "ok", " ".join(report.notes) or t("doctor.journal_ok"))


def _timer(memory: Memory) -> Iterator[Check]:
    state, settings = memory.timer_state(), memory.settings
    if state.consecutive_failures:
        message = t(
            "doctor.timer_failed", count=state.consecutive_failures, at=state.last_run, cause=state.last_error
        )
        serious = state.consecutive_failures >= settings.timer_fail_alert_threshold
        yield Check("timer", "problem" if serious else "warning", message, t("doctor.mend_timer"))
    elif not settings.timer_enabled:
        yield Check("timer", "ok", t("doctor.timer_off"))
    else:
        yield Check(
            "timer", "ok", t("doctor.timer_ran" if state.last_run else "doctor.timer_new", at=state.last_run)
        )
