"""Removing turns and texts from the digests, so that no transcript brings them back; and moving turns."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator

from memidx.core import digest_format
from memidx.core.fingerprints import Matcher, fingerprints_of, is_telling
from memidx.core.journal.records import timestamp
from memidx.core.masking import MASK, mask_secrets
from memidx.errors import MemidxWarning, ReadError, WriteError
from memidx.store import files
from memidx.store.conversation_state import ConversationState, change_states
from memidx.store.digests import CANDIDATES_NAME, digest_folder, digest_names, listing_path, write_digest
from memidx.store.home import Home
from memidx.store.ledger import changing_ledger, project_number


def wipe_turns(home: Home, projects: Collection[str]) -> None:
    """Delete these projects' turns, those under way too. Raises ReadError, WriteError."""

    def wipe(name: str, text: str) -> str:
        if name == CANDIDATES_NAME:
            return digest_format.without_evicted(text, lambda turn: turn.project in projects)
        return "" if digest_format.project_of(text) in projects else text

    def drop(state: ConversationState) -> None:
        if state.project in projects:
            state.project, state.prompt, state.answer, state.written = None, "", "", []

    with changing_ledger(home) as ledger:
        for project in projects:
            ledger.keep_out("project", project_number(project), timestamp())
    change_states(home, drop)
    _rewrite_digests(home, wipe)


def remove_conversation(home: Home, session: str) -> None:
    """Delete the digest of this name, its evicted turns and the turn under way. Raises MemidxError."""
    stem = session.partition(".")[0]  # a session that moved has a second digest

    def remove(name: str, text: str) -> str:
        if name == CANDIDATES_NAME:
            return digest_format.without_evicted(text, lambda turn: turn.session == session)
        return ""

    def drop(state: ConversationState) -> None:
        state.prompt, state.answer, state.captured = "", "", False

    with changing_ledger(home) as ledger:
        ledger.keep_out("session", stem, timestamp())
    change_states(home, drop, stem)
    _rewrite_digests(home, remove, (CANDIDATES_NAME, f"{session}.md"))


def remove_older(home: Home, paths: Collection[str], before: str) -> None:
    """Delete those of the digests that have no turn since that time, and all older evicted turns.

    Raises ReadError, WriteError.
    """

    def expire(name: str, text: str) -> str:
        if name == CANDIDATES_NAME:
            return digest_format.without_evicted(text, lambda turn: turn.at < before)
        return text if any(turn.at >= before for turn in digest_format.parse(text, name, name)) else ""

    _rewrite_digests(home, expire, {CANDIDATES_NAME, *map(os.path.basename, paths)})


def move_turns(home: Home, old: str, new: str) -> None:
    """Give the turns of the project `old` to the project `new`. Raises ReadError, WriteError."""
    with changing_ledger(home) as ledger:
        ledger.move_project(old, new)
    _rewrite_digests(home, lambda _, text: digest_format.with_project_moved(text, old, new))


def blank_texts(home: Home, texts: Iterable[str], replacement: str, only: str | None = None) -> None:
    """Replace the texts, whatever their case and spacing, in all turns: stored, under way and yet to come.

    Given `only`, the digests of other projects than that one are spared. Raises ReadError, WriteError.
    """
    spellings = (spelling for text in texts for spelling in _as_turns_hold(text))
    trimmed = filter(None, (text.strip().rstrip(".。").strip() for text in spellings))
    if not (fingerprints := {x for text in trimmed for x in fingerprints_of(text)}):
        return
    matcher = Matcher(fingerprints)

    def blank(said: str) -> str:
        return matcher.replace(said, replacement)

    def blank_state(state: ConversationState) -> None:
        if (blanked := (blank(state.prompt), blank(state.answer))) != (state.prompt, state.answer):
            state.prompt, state.answer = blanked

    def blank_digest(name: str, old: str) -> str:
        if not matcher.may_be_in(old):
            return old
        parts = digest_format.evicted_parts(old) if only and name == CANDIDATES_NAME else [old]
        spared = {x for x in parts if only and digest_format.project_of(x) not in (None, only)}
        new = [x if x in spared else digest_format.with_speech_changed(x, blank) for x in parts]
        return old if new == parts else "".join(new)

    try:
        with changing_ledger(home) as ledger:
            for fingerprint in fingerprints:
                ledger.put_forgotten(fingerprint, only)
    except WriteError as error:  # a sandbox may keep the home read-only, and the fact itself must still go
        warnings.warn(str(error), MemidxWarning, stacklevel=1)
    change_states(home, blank_state)
    _rewrite_digests(home, blank_digest)


def _as_turns_hold(text: str) -> set[str]:
    """Return the text, and its masked form if enough is left of that to tell it from any other secret."""
    masked = mask_secrets(text)
    return {text, masked} if is_telling(masked.replace(MASK, "")) else {text}


def _rewrite_digests(home: Home, change: Callable[[str, str], str], names: Collection[str] = ()) -> None:
    """Replace the text of each digest, or each named one, by `change(name, text)`; remove one left empty."""
    files.remove_unfinished_turns(folder := digest_folder(home))
    for path, text in _digest_texts(folder, names or digest_names(folder)):
        name = os.path.basename(path)
        if (new := change(name, text)) != text:
            with changing_ledger(home):  # file by file, so that no hook waits long
                if (now := files.read_text(path) or "") != text:
                    new = change(name, now)
                if new:
                    write_digest(home, path, new)
                else:
                    files.remove(path)
            files.remove(listing_path(home))


def _digest_texts(folder: str, names: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield each digest's path and text, and warn of one that cannot be read."""
    for name in names:
        path = os.path.join(folder, name)
        try:
            yield path, files.read_text(path) or ""
        except ReadError as error:
            warnings.warn(str(error), MemidxWarning, stacklevel=1)
