"""Telling an agent whose command has failed how an earlier conversation put the same failure right.

This runs in a hook, so it uses no index. Checksums of each digest's fixes are kept beside the index, and are
as disposable.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from zlib import crc32

from memidx.context import Context
from memidx.core.commands import error_kind, last_action, likeness, may_share_cause, runs
from memidx.core.journal.records import timestamp
from memidx.core.masking import mask_secrets
from memidx.core.shell_text import telling_lines
from memidx.core.sizes import size
from memidx.core.speech import in_own_tag
from memidx.errors import MemidxError, ReadError
from memidx.features.briefing.layout import HOST_BYTES
from memidx.features.conversations.fixes import Fix, fixes_in
from memidx.haste import is_time_short
from memidx.index.loaders.digest_owners import names_by_project
from memidx.store import files
from memidx.store.conversation_state import file_stem
from memidx.store.digests import CANDIDATES_NAME, digest_folder, read_turns
from memidx.store.given import SUBAGENT_MARK, Delivery, GivenLedger, changing_given_ledger, read_given_ledger
from memidx.texts import t

_READING_SECONDS = 0.5  # a hook that runs out of time leaves less for the next to read
_MOST_DIGESTS = 5
_COMMAND_BYTES = 260
_SAID_BYTES = 220
_STEPS_BETWEEN = 3


def notice_once(
    context: Context, session: str, command: str, output: str, failed: bool, beside: str = ""
) -> str:
    """Return what was done when this failure was last put right, unless the conversation has been told.

    `beside` is what else the model gets with it. Raises WriteError.
    """
    error = telling_lines(output, failed)
    if not context.identity or not (
        kind := error_kind(mask_secrets(error) if context.settings.sensitive_scan else error)
    ):
        return ""
    fingerprint = f"failure {_checksum(kind)}"
    if _was_told(read_given_ledger(context.home, session), fingerprint):
        return ""
    fix = _closest_fix(context, session, command, kind)
    if fix is None or size(beside) + size(text := _notice(context, fix)) >= HOST_BYTES:
        return ""
    with changing_given_ledger(context.home, session) as ledger:
        if _was_told(ledger, fingerprint):  # by a hook that ran beside this one
            return ""
        ledger.project = ledger.project or context.identity
        place = f"{fix.turn.session}:{fix.failure.line}"
        ledger.deliveries.append(Delivery(timestamp(), "failure", "project", place, None, fingerprint))
    return text


def failure_told(context: Context, delivery: Delivery) -> str | None:
    """Return the error and the working command that a delivery told of; None if there are none now."""
    if delivery.reason != "failure":
        return None
    name = os.path.basename(delivery.handle.rpartition(":")[0])
    for fix in _fixes(os.path.join(digest_folder(context.home), f"{name}.md")):
        if delivery.fingerprint == f"failure {_checksum(fix.kind)}":
            return " ".join(
                [fix.failure.error.partition("\n")[0], t("recall.then_worked"), *fix.retry.text.split()]
            )
    return None


def _was_told(ledger: GivenLedger, fingerprint: str) -> bool:
    return any(delivery.fingerprint == fingerprint for delivery in ledger.deliveries[ledger.lost :])


def _closest_fix(context: Context, session: str, command: str, kind: str) -> Fix | None:
    """Return the fix of this error whose command is most like this one; among equals, the latest."""
    own = file_stem(session.partition(SUBAGENT_MARK)[0])
    paths = _digests_with(context, _checksum(kind), own)
    fixes = [
        fix
        for path in paths[:_MOST_DIGESTS]
        for fix in _fixes(path)
        if fix.kind == kind and fix.turn.project == context.identity
        if may_share_cause(kind, command, fix.failure.text)
    ]

    def closeness(fix: Fix) -> tuple[bool, float, str, int]:
        is_direct = runs(fix.retry.text, last_action(fix.failure.text))  # and no way around the failure
        return is_direct, likeness(command, fix.failure.text), fix.turn.at, fix.failure.line

    return max(fixes, key=closeness, default=None)


def _notice(context: Context, fix: Fix) -> str:
    from memidx.core.journal.display import local_time  # most failures have no known fix
    from memidx.features.conversations.accounts import AccountWriter

    writer = AccountWriter(context)

    def command(label: str, text: str) -> str:
        return writer.quote(label, text, _COMMAND_BYTES, is_prose=False)

    said = [step for step in fix.between if step.kind in ("prompt", "answer")][:1]
    lines = [
        t(
            "recall.failed_before",
            date=local_time(fix.turn.at, "%Y-%m-%d"),
            session=writer.masker(fix.turn.session or ""),
            line=fix.failure.line,
        ),
        command("[failed] $", fix.failure.text),
        *(writer.quote("[user]" if x.kind == "prompt" else "[assistant]", x.text, _SAID_BYTES) for x in said),
        writer.changed_files([fix.turn._replace(steps=tuple(fix.between))], _SAID_BYTES),
        *[command("$", step.text) for step in fix.between if step.kind == "command"][-_STEPS_BETWEEN:],
        command(f"{t('recall.then_worked')} $", fix.retry.text),
    ]
    return in_own_tag("failed-before", [*filter(None, lines), *writer.masker.notes()])


def _digests_with(context: Context, checksum: int, own: str) -> list[str]:
    """Return the project's other digests with a fix of the error with this checksum, the latest first."""
    home = context.home
    cache = os.path.join(home.index_folder, "fixes", f"{_checksum(ascii(context.identity)):08x}.json")
    stored, known = _stored(cache), {}
    deadline = time.monotonic() + _READING_SECONDS
    folder = digest_folder(home)
    for name in _digests_of_project(context):
        if name == CANDIDATES_NAME or name.partition(".")[0] == own:
            continue
        signature = files.signature(path := f"{folder}{os.sep}{name}")
        if name in stored and files.is_unchanged(stored[name][0], signature):
            known[name] = stored[name]
        elif time.monotonic() < deadline and not is_time_short():
            known[name] = signature, {str(_checksum(fix.kind)): fix.turn.at for fix in _fixes(path)}
    if known != stored:
        with (
            suppress(MemidxError),
            files.locked_for_turns(os.path.dirname(cache)),
        ):  # the home may be read-only
            files.write_text(cache, json.dumps(known))
    times = {name: fixed[str(checksum)] for name, (_, fixed) in known.items() if str(checksum) in fixed}
    return [os.path.join(folder, name) for name in sorted(times, key=times.__getitem__, reverse=True)]


def _digests_of_project(context: Context) -> list[str]:
    with suppress(ReadError):  # a search reports it
        if context.identity not in context.home.ignored_projects():
            return list(names_by_project(context.home).get(context.identity or "", ()))
    return []


def _stored(path: str) -> dict[str, tuple[str, dict[str, str]]]:
    """Return each digest's signature, and when it fixed which errors; nothing if the file is unusable."""
    with suppress(MemidxError, ValueError, TypeError, AttributeError):
        found = json.loads(files.read_text(path) or "{}")
        return {name: (signature, dict(fixed)) for name, (signature, fixed) in found.items()}
    return {}


def _fixes(path: str) -> Iterator[Fix]:
    with suppress(ReadError):  # a search reports it
        if "[command:failed]" in (files.read_text(path) or ""):  # far quicker than parsing
            yield from fixes_in(read_turns(path))


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))
