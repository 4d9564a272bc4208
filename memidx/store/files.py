"""Reading, locking and atomically replacing one file."""

import errno
import os
import sqlite3
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import BinaryIO

from memidx import limits
from memidx.core.text import without_bom
from memidx.errors import ChangedError, ReadError, WriteError
from memidx.texts import t

if sys.platform == "win32":
    from memidx.store.windows_files import change_time_ns, open_shared

LOCK_NAME = ".memidx.lock"
LOCK_SECONDS = 30.0
ABSENT = "absent"
UNSETTLED = "unsettled"

_FINE_GRAIN_NS = 30_000_000
_COARSE_GRAIN_NS = 2_000_000_000  # FAT and some network file systems
_GLANCE_SECONDS = 0.05
_HELD_SECONDS = 2.0  # how long a reader, a virus scanner or an editor may hold up a write
_creating_lock = threading.Lock()

# A server sets this to a function that tells whether the client has given up the call under way.
is_cancelled: ContextVar[Callable[[], bool] | None] = ContextVar("is_cancelled", default=None)


def signature_if_present(path: str) -> str:
    """Return the `signature` of a file that is usually absent.

    Asking first is much cheaper than an exception.
    """
    return signature(path) if os.access(path, os.F_OK) else ABSENT


def signature(path: str) -> str:
    """Return a text that differs whenever the file does, or ABSENT.

    Where that is unsure it is UNSETTLED, which callers must never trust.
    """
    try:
        found = os.stat(path)
        if sys.platform == "win32":
            changed = change_time_ns(path)
        else:
            changed = found.st_ctime_ns
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except OSError:
        return UNSETTLED
    modified = found.st_mtime_ns
    # A second write within the clock's grain could leave every field as it is.
    grain = _FINE_GRAIN_NS if changed % 10_000_000 else _COARSE_GRAIN_NS
    now = time.time_ns()
    if -grain < now - changed < grain or -grain < now - modified < grain:
        return UNSETTLED
    return f"{found.st_size} {modified} {changed} {found.st_ino}"


def is_unchanged(seen: str | None, now: str) -> bool:
    """Tell whether two signatures prove that a file is as it was."""
    return now == seen and now != UNSETTLED


def real_path(path: str) -> str:
    """Return the path with its links resolved, always in the same form.

    On Windows `os.path.realpath` gives the extended form if someone makes the file meanwhile.
    """
    real = os.path.realpath(path)
    if sys.platform == "win32":
        return real.replace("\\\\?\\UNC\\", "\\\\").removeprefix("\\\\?\\")
    return real


def open_to_read(path: str, buffering: int = -1) -> BinaryIO:
    """Open a file for reading without keeping others from renaming or deleting it. Raises OSError."""
    if sys.platform == "win32":
        return open(path, "rb", buffering, opener=open_shared)
    return open(path, "rb", buffering)


def sqlite_uri(path: str, options: str) -> str:
    """Return the URI by which SQLite opens the file at an absolute path.

    `Path.as_uri` would make the server of a Windows share the URI's host, which SQLite refuses.
    """
    escaped = path.replace(os.sep, "/").replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    return f"file://{'' if escaped.startswith('/') else '/'}{escaped}?{options}"


def read_text(path: str) -> str | None:
    """Return the file's exact text, line ends and BOM included; None if it is absent. Raises ReadError."""
    try:
        with open_to_read(path) as file:
            if os.fstat(file.fileno()).st_size > limits.FILE_BYTES:
                raise ReadError(t("store.too_large", path=path, limit=f"{limits.FILE_BYTES:,}"))
            return file.read().decode()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise read_error(path, error) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ReadError(t("store.not_utf8", path=path, line=line)) from error


def read_plain(path: str) -> str:
    """Return the text of a file that is only parsed: without a BOM, and empty if absent. Raises ReadError."""
    return without_bom(read_text(path) or "")


def names_in(folder: str) -> list[str]:
    """Return the names in a folder; none if it is not there. Raises ReadError."""
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise read_error(folder, error) from error


def read_error(path: str, error: OSError) -> ReadError:
    """Return the ReadError that names the path and the system's reason."""
    return ReadError(t("store.unreadable", path=path, cause=error.strerror))


@contextmanager
def writing(path: str) -> Iterator[None]:
    """Turn the system's errors in the block into a WriteError that names what could not be written."""
    try:
        yield
    except OSError as error:
        raise WriteError(t("store.unwritable", path=path, cause=error.strerror or error)) from error


def make_folder(path: str, private: bool) -> None:
    """Make the folder and its missing parents, for the owner alone if `private`. Raises WriteError."""
    if not os.path.isdir(path):
        if os.path.dirname(path) != path:
            make_folder(os.path.dirname(path), private)
        with writing(path):
            os.makedirs(path, 0o700 if private else 0o777, exist_ok=True)


@contextmanager
def locked(
    folder: str,
    private: bool = True,
    seconds: float = LOCK_SECONDS,
    name: str = LOCK_NAME,
    untracked: bool = False,
) -> Iterator[None]:
    """Hold the folder's lock against other processes and threads, making the folder if need be.

    The lock dies with its holder, and is not re-entrant. An `untracked` folder is kept out of git.
    Raises WriteError, also after waiting `seconds`, or if the call is cancelled while it waits.
    """
    make_folder(folder, private)
    if untracked:
        keep_out_of_git(folder)
    path = os.path.join(folder, name)
    # Closing a file gives up every lock that the process has on it, so no thread may lock it before then.
    with writing(folder), _creating_lock, suppress(FileExistsError):
        os.close(_opener(private)(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY))
    if not os.access(path, os.W_OK):  # SQLite would open it read-only, and quietly lock nobody out
        raise WriteError(t("store.unwritable", path=path, cause=os.strerror(errno.EACCES)))
    with ExitStack() as held:
        try:
            # A write transaction on an empty database: portable, and unlike filelock it is loaded already.
            connection = sqlite3.connect(path, timeout=0, isolation_level=None)
            held.callback(connection.close)
            _take_lock(connection, seconds)
        except sqlite3.Error as error:
            if _is_busy(error):
                raise WriteError(t("store.locked", path=folder, seconds=seconds)) from error
            raise WriteError(t("store.unwritable", path=path, cause=error)) from error
        yield


def _take_lock(connection: sqlite3.Connection, seconds: float) -> None:
    """Begin a write transaction, waiting up to `seconds` for it. Raises sqlite3.Error, WriteError."""
    deadline, cancelled, waited = time.monotonic() + seconds, is_cancelled.get(), False
    while not connection.in_transaction:
        try:
            connection.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            if not _is_busy(error) or time.monotonic() >= deadline:
                raise
            connection.execute(f"PRAGMA busy_timeout = {_GLANCE_SECONDS * 1000:.0f}")
            waited = True
        if waited and cancelled and cancelled():
            raise WriteError(t("projects.cancelled"))


def _is_busy(error: sqlite3.Error) -> bool:
    return error.sqlite_errorname.startswith("SQLITE_BUSY")


def keep_out_of_git(folder: str) -> None:
    """Give the folder a `.gitignore` for all that is in it, unless it has one.

    People keep their home folder in a dotfiles repository, and push that.
    """
    with suppress(OSError), open(os.path.join(folder, ".gitignore"), "xb", opener=_opener(True)) as file:
        file.write(b"*\n")


def locked_for_turns(folder: str) -> AbstractContextManager[None]:
    """Hold the lock for what hooks write.

    It is a lock of its own, so that no save or rebuild makes a hook wait.
    """
    return locked(folder, seconds=5, name=".turns.lock", untracked=True)


def remove_unfinished_turns(folder: str) -> None:
    """Delete the temporary files that killed hooks left in the folder.

    They hold what was said, and no later write may come to replace them. Raises MemidxError.
    """
    for path in temporary_files(folder):
        with locked_for_turns(folder):
            remove(path)


def temporary_files(folder: str) -> list[str]:
    """Return the folder's temporary files.

    Under its lock, these are what killed writers left. Raises ReadError.
    """
    return [os.path.join(folder, x) for x in names_in(folder) if x.startswith(".") and x.endswith(".tmp")]


def temporary_path(path: str) -> str:
    """Return the path of the file's temporary copy.

    It is always the same, so what a killed writer left is gone after the next write.
    """
    folder, name = os.path.split(os.path.realpath(path))
    return os.path.join(folder, f".{name}.tmp")


def write_text(
    path: str, text: str | bytes, private: bool = True, replacing: str | None = None, durable: bool = True
) -> None:
    """Replace the file whole or not at all, keeping its mode and links to it. Hold its folder's lock.

    Unless `durable`, the disk is not waited for, so a power cut may leave the file damaged.
    Raises ChangedError if `replacing` is given and is no longer the file's text; else WriteError.
    """
    real, temporary = os.path.realpath(path), temporary_path(path)

    def replace() -> None:
        if replacing is not None and (read_text(real) or "") != replacing:
            raise ChangedError(t("store.changed_meanwhile", path=path))
        os.replace(temporary, real)

    make_folder(os.path.dirname(real), private)
    with writing(path):
        try:
            _write_temporary(
                temporary, text.encode() if isinstance(text, str) else text, real, private, durable
            )
            _retry_while_held(replace)
        except BaseException:
            with suppress(OSError):
                os.unlink(temporary)
            raise
    if not durable:
        return
    # The new file is in place by now, and not every system can sync a folder.
    with suppress(OSError):
        folder = os.open(os.path.dirname(real), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def appending(path: str, private: bool = True) -> Iterator[BinaryIO]:
    """Yield the file open at its end, on a new line even if the last one was torn. Raises WriteError."""
    with writing(path), open(path, "a+b", opener=_opener(private)) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
        if file.read(1) not in (b"", b"\n"):
            file.write(b"\n")
        yield file


def _opener(private: bool) -> Callable[[str, int], int]:
    """Return an opener for `open` that makes a new file the owner's alone if `private`."""
    return lambda path, flags: os.open(path, flags, 0o600 if private else 0o666)


def _write_temporary(temporary: str, data: bytes, like: str, private: bool, durable: bool) -> None:
    """Write the data in a new file with the mode of the file `like`; if `durable`, through to the disk."""
    remove(temporary)
    with open(temporary, "xb", opener=_opener(private)) as file:
        with suppress(FileNotFoundError):
            os.close(os.open(like, os.O_WRONLY))  # a rename would get round a read-only file
            os.chmod(temporary, stat.S_IMODE(os.stat(like).st_mode))
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def _retry_while_held(replace: Callable[[], None]) -> None:
    """Call `replace` until it is allowed, for a short while: Windows does not replace an open file."""
    deadline = time.monotonic() + _HELD_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return replace()
        time.sleep(_GLANCE_SECONDS)
    return replace()


def remove(path: str) -> None:
    """Delete the file if it is there. Raises WriteError."""
    with writing(path), suppress(FileNotFoundError):
        os.unlink(path)
