"""What is installed where, whether it runs, and the state of the memory: each fault with its fix."""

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
from memidx.hosts.install import changes, commands
from memidx.hosts.install.installer import Edit, Probe, Target
from memidx.hosts.install.receipts import read_receipts
from memidx.hosts.install.targets import all_targets
from memidx.hosts.registry import HOSTS, hosts_with, installer_of, load_part
from memidx.index.generations import OLDEST_SQLITE
from memidx.store.discovery import is_no_project
from memidx.store.git import is_tracked
from memidx.store.home import Home
from memidx.texts import t

PROBE_SECONDS = 30
_PROBE_BYTES = 1 << 16
_CAUSE_CHARS = 300


class Check(NamedTuple):
    """One thing that `doctor` looked at, and what to do if it is wrong."""

    subject: str  # a host's name, or: home, sqlite, settings, hosts, index, journal, hooks, timer
    status: Literal["ok", "warning", "problem"]
    message: str
    fix: str | None = None
    project: str | None = None
    paths: tuple[str, ...] = ()


def examine(home: str) -> list[Check]:
    """Run every check. No setting and no memory changes, but the index may be built. Errors become checks."""
    checks = [_check_home(home), _check_sqlite(), *_run_checks("hosts", partial(_check_installations, home))]
    checks += _run_checks("hooks", partial(_check_hooks, home))
    try:
        memory = Memory(None if is_no_project(".") else ".", home)
    except MemidxError as error:
        return [*checks, Check("settings", "problem", str(error), t("doctor.mend_settings"))]
    with memory:
        return (
            checks
            + _run_checks("index", partial(_check_index_and_journals, memory))
            + _run_checks("timer", partial(_check_timer, memory))
            + _run_checks("hosts", partial(_check_own_memories, memory))
        )


def _run_checks(
    subject: str, checks: Callable[[], Iterator[Check]], project: str | None = None
) -> list[Check]:
    """Return the checks, or one problem about this subject if making them fails."""
    try:
        return list(checks())
    except (MemidxError, OSError) as error:
        return [Check(subject, "problem", str(error), t("doctor.mend_cause"), project)]


def _check_own_memories(memory: Memory) -> Iterator[Check]:
    """Explain each memory that a host keeps by itself for this project."""
    for host in hosts_with("notes"):
        overlap = getattr(load_part(host, "notes"), "overlap", None)
        if overlap and memory.project and (message := overlap(memory.context.home, memory.project)):
            yield Check(host, "ok", message, project=memory.project)


def _check_home(home: str) -> Check:
    """Check that memidx can write in its home, or can create it."""
    nearest = Home(home).own_folder
    while not os.path.exists(nearest) and nearest != os.path.dirname(nearest):
        nearest = os.path.dirname(nearest)
    if os.path.isdir(nearest) and os.access(nearest, os.W_OK):
        try:
            with tempfile.TemporaryFile(dir=nearest) as probe:  # the disk may be full
                probe.write(os.urandom(_PROBE_BYTES))
                probe.flush()
                os.fsync(probe.fileno())
        except OSError as error:
            cause = t("store.unwritable", path=nearest, cause=error.strerror)
            return Check("home", "problem", cause, t("talks.mend_disk"))
        return Check("home", "ok", home)
    return Check("home", "problem", t("doctor.unwritable", path=nearest), t("doctor.mend_home"))


def _check_sqlite() -> Check:
    """Check that SQLite is new enough and has full-text search."""
    with closing(sqlite3.connect(":memory:")) as connection:
        has_fts = connection.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0]
    if has_fts and sqlite3.sqlite_version_info >= OLDEST_SQLITE:
        return Check("sqlite", "ok", sqlite3.sqlite_version)
    message = t("doctor.old_sqlite", version=sqlite3.sqlite_version)
    return Check("sqlite", "problem", message, t("doctor.mend_sqlite"))


def _check_installations(home: str) -> Iterator[Check]:
    """Check every installation, side by side, and warn if there is none."""

    def check_one(host_and_target: tuple[str, Target]) -> list[Check]:
        host, target = host_and_target
        return _run_checks(host, partial(_check_installation, host, target), target.project)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = [check for checks in pool.map(check_one, all_targets(home)) for check in checks]
    if not found:
        fix = t("doctor.mend_none", hosts=", ".join(HOSTS))
        found = [Check("hosts", "warning", t("doctor.none_installed"), fix)]
    yield from found


def _check_installation(host: str, target: Target) -> Iterator[Check]:
    """Check that one installation is whole and up to date, and runs. Yield nothing if it was never made."""
    installer, receipts = installer_of(host), read_receipts(target.home)
    edits = changes.with_moved_files(host, installer.edits(target), target, receipts)
    texts = _installed_texts(edits, target)
    reinstall = t("doctor.mend_run", command=install_command(host, target))
    check = partial(Check, host, project=target.project, paths=tuple(texts))
    if not texts:
        noted = any(receipt.belongs_to(host, target.project) for receipt in receipts)
        if noted and os.path.isdir(target.project or target.home):
            yield check("warning", t("doctor.vanished"), reinstall)
        return
    # Where a variable has moved the host's folder, the files that are not there are not missing.
    present = {os.path.basename(path) for path in texts}
    edits = [x for x in edits if x.path in texts or os.path.basename(x.path) not in present]
    faults = []
    for edit in edits:
        with changes.read_for_edit(edit, target) as text:
            if edit.path not in texts:
                faults.append(check("problem", t("doctor.missing", path=edit.path), reinstall))
                continue
            if edit.add(text or "") != text:
                faults.append(check("warning", t("doctor.outdated", path=edit.path), reinstall))
            # A project's files may be a stranger's, so what runs is what memidx would put there.
            probes = edit.probes(edit.add("") if target.project else texts[edit.path])
        for probe in probes:
            if cause := _probe_failure(probe):
                message = t(
                    "doctor.does_not_run",
                    path=edit.path,
                    command=commands.as_typed(probe.command),
                    cause=cause,
                )
                faults.append(check("problem", message, " ".join(commands.path_notes(target)) or reinstall))
    faults += [check("warning", obstacle.message, obstacle.fix) for obstacle in installer.obstacles(target)]
    yield from faults or [check("ok", t("doctor.runs"))]


def _installed_texts(edits: list[Edit], target: Target) -> dict[str, str]:
    """Return the text of each file that holds memidx's part, by path. Raises ReadError."""
    texts = {}
    for edit in edits:
        with changes.read_for_edit(edit, target) as text:
            if text and edit.is_in(text):
                texts[edit.path] = text
    return texts


def install_command(host: str, target: Target) -> str:
    """Return what a person types to make this installation again."""
    if not target.project:
        return commands.as_typed(["memidx", "install", host])
    words = ["memidx", "-C", target.project, "install", host]
    if installer_of(host).default_level == "user":
        words.append("--project")
    return commands.as_typed(words)


def _probe_failure(probe: Probe) -> str | None:
    """Run the probe's command, and return why it did not give the expected answer; None if it did."""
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


def _check_hooks(home: str) -> Iterator[Check]:
    """Warn of each hook that has failed lately."""
    failures = last_failures(home)
    for failure in failures:
        yield Check("hooks", "warning", t("doctor.hook_failed", **failure._asdict()), t("doctor.mend_hook"))
    if not failures:
        yield Check("hooks", "ok", t("doctor.no_hook_failure"))


def _check_index_and_journals(memory: Memory) -> Iterator[Check]:
    """Check that the index and the journals agree with the memory files."""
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
    if memory.project and is_tracked(path := memory.store.folder(memory.project).journal):
        message = t("recovery.committed_journal", path=path)
        yield Check("journal", "warning", message, t("recovery.mend_committed_journal"), paths=(path,))


def _check_timer(memory: Memory) -> Iterator[Check]:
    """Check that the daily upkeep is not failing."""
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
