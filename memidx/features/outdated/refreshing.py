"""Deciding when the marks are checked again, and by which process."""

import json
import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from memidx.context import Context
from memidx.core.fact import Fact
from memidx.errors import MemidxError, WriteError
from memidx.features.outdated.checkout import CodeFolder, cache_folder, checkouts_of
from memidx.store import files
from memidx.store.folder import Folder
from memidx.store.home import Home

if TYPE_CHECKING:
    from memidx.features.outdated.checking import Checked

# A name may come back in a file that nothing points to, so a claim is looked at again sooner.
_SECONDS_WITH_MARKS, _SECONDS_WITHOUT_MARKS = 60, 600
_SECONDS_BETWEEN_STARTS = 10
_UNUSED_SECONDS = 30 * 24 * 3600


class _LastCheck(NamedTuple):
    due_at: float
    signatures: dict[str, str]  # of the memory, of git's files, and of the files that hold the names

    @property
    def is_overtaken(self) -> bool:
        """Whether something that the check rested on has changed."""
        return not self.signatures or not all(
            files.is_unchanged(seen, files.signature(path)) for path, seen in self.signatures.items()
        )


def refresh_if_due(context: Context, may_wait: bool = False) -> None:
    """Have the project's facts checked again if the marks may be behind. It never fails.

    The check runs in a process of its own. Given `may_wait`, which is not for hooks, a small repository that
    has changed is checked at once.
    """
    with suppress(MemidxError, OSError):
        for checkout in _checkouts_to_check(context):
            last = _read_last_check(context.home, checkout)
            is_overtaken = last.is_overtaken
            if not is_overtaken and time.time() < last.due_at:
                continue
            files.make_folder(cache_folder(context.home), private=True)
            if not os.access(cache_folder(context.home), os.W_OK):
                return
            if is_overtaken and may_wait and checkout.tracks_few_files():
                refresh(context, checkout)
            else:
                _start_process(context, checkout)


def refresh(context: Context, checkout: CodeFolder, thorough: bool = False) -> "Checked":
    """Check the project's facts now, and keep the marks if the home folder allows. Raises ReadError."""
    from memidx.features.outdated.checking import check  # a hook must not pay for importing these
    from memidx.features.outdated.marks import store_marks

    home, folder = context.home, context.home.folder(checkout.memory_root)
    of_git = (os.path.join(checkout.git_folder, name) for name in ("HEAD", "index", "logs/HEAD"))
    signatures = {path: files.signature(path) for path in (folder.memory, folder.archive, *of_git)}
    checked = check(context, checkout, _facts_to_check(home, folder), thorough)
    for holder in checked.holders.values():
        path = os.path.join(checkout.top, holder)
        signatures[path] = files.signature(path)
    due_at = time.time() + (_SECONDS_WITH_MARKS if checked.gone else _SECONDS_WITHOUT_MARKS)
    with suppress(WriteError), files.locked(cache_folder(home)):
        store_marks(home, checkout, checked.gone)
        files.write_text(checkout.cache_path(home, ".json"), json.dumps(_LastCheck(due_at, signatures)))
    return checked


def refresh_known_projects(context: Context) -> int:
    """Check every known project, drop the files of checkouts long unused, and count the outdated facts."""
    outdated = 0
    for root in context.home.projects():
        with suppress(MemidxError):  # a project that is gone or unreadable is not the upkeep's failure
            there = context.at(root).alone()
            for checkout in _checkouts_to_check(there):
                outdated += len(refresh(there, checkout).gone)
    folder = cache_folder(context.home)
    for name in files.names_in(folder):
        path = os.path.join(folder, name)
        with suppress(OSError):
            if name != files.LOCK_NAME and time.time() - os.path.getmtime(path) > _UNUSED_SECONDS:
                os.unlink(path)
    return outdated


def refresh_as_process(home_path: str, directory: str, root: str, memory_dir: str, file_name: str) -> None:
    """Check a project as the process that `refresh_if_due` starts, unless another is at it.

    That process follows changes to the memory and commits, so it then prepares what the next hook needs.
    """
    from memidx.features.briefing.preparing import prepare  # a hook must not pay for importing it

    with suppress(MemidxError):
        home = Home(home_path, {"projectMemoryDir": memory_dir, "projectFileName": file_name})
        context = Context(home, directory)
        if checkout := checkouts_of(context).get(root):
            lock = os.path.basename(checkout.cache_path(home, ".lock"))
            with files.locked(cache_folder(home), seconds=0, name=lock):
                refresh(context, checkout, thorough=True)
                with context.speaking():
                    prepare(context)


def _checkouts_to_check(context: Context) -> list[CodeFolder]:
    """Return the code of each project that is read here, unless it has no memory or is ignored."""
    checkouts = checkouts_of(context).values()
    if not checkouts or context.ignored:
        return []
    return [x for x in checkouts if os.path.isdir(context.home.folder(x.memory_root).directory)]


def _facts_to_check(home: Home, folder: Folder) -> list[Fact]:
    """Return the project's facts that a reader may meet: the archive's too, but for the obsolete."""
    from memidx.core.document import still_archived  # a hook must not pay for importing it

    memory, archive = home.documents(folder)
    return [fact for fact in (*memory.facts, *still_archived(memory, archive)) if not fact.obsolete]


def _read_last_check(home: Home, checkout: CodeFolder) -> _LastCheck:
    try:
        return _LastCheck(*json.loads(files.read_plain(checkout.cache_path(home, ".json"))))
    except (MemidxError, ValueError, TypeError):
        return _LastCheck(0, {})


def _start_process(context: Context, checkout: CodeFolder) -> None:
    """Start a check that outlives this process, unless one was started a moment ago. Raises OSError."""
    stamp = checkout.cache_path(context.home, ".started")
    with suppress(FileNotFoundError):
        if abs(time.time() - os.path.getmtime(stamp)) < _SECONDS_BETWEEN_STARTS:
            return
    with open(stamp, "w", encoding="utf-8") as file:
        file.write(f"{os.getpid()}\n")
    from memidx.background import start_process  # slow to import, and seldom needed

    settings = context.settings
    start_process(
        refresh_as_process,
        context.home.path,
        context.directory,
        checkout.memory_root,
        settings.project_memory_dir,
        settings.project_file_name,
        directory=cache_folder(context.home),
    )
