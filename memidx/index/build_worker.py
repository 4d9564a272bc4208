"""A second process for a large build: threads would queue for the interpreter.

It is a plain subprocess, as `multiprocessing` would run the caller's main script again.
"""

import gc
import json
import os
import pickle
import sqlite3
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from memidx.store import files
from memidx.store.folder import Folder
from memidx.store.home import Home

WORTH_IT = 200  # projects; with fewer, starting Python takes longer than it saves
_PROGRAM = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
from memidx.index.build_worker import work
work()
"""


class Job(NamedTuple):
    home: Home
    feeds: Sequence[str]
    folders: Sequence[Folder]


class BuildWorker:
    """Does a build's second half into a file of its own. If it cannot, the caller does that half too."""

    def __init__(self, connection: sqlite3.Connection, job: Job) -> None:
        main = connection.execute("PRAGMA database_list").fetchone()[2]
        self.path = f"{main}-half"
        self._process: subprocess.Popen[bytes] | None = None
        self._wanted = bool(main) and len(job.folders) >= WORTH_IT and (os.cpu_count() or 1) > 1
        if self._wanted:
            with suppress(OSError):
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
                pipes = subprocess.PIPE, subprocess.PIPE, subprocess.DEVNULL
                self._process = subprocess.Popen([sys.executable, "-I", "-c", _PROGRAM], -1, None, *pipes)
            self._send(sys.path, (main, self.path, job.home.path, job.feeds, job.folders))

    def may_read_items(self) -> None:
        self._send(True)

    def wait(self) -> Counter[str] | None:
        """The rows from each of its feeds; None if it did not run, or failed."""
        if self._process is None:
            return None
        output = self._process.communicate()[0]
        return None if self._process.returncode else Counter(json.loads(output))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()
        if self._wanted:
            files.remove(self.path)

    def _send(self, *values: object) -> None:
        if self._process and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.writelines(map(pickle.dumps, values))
                self._process.stdin.flush()


def work() -> None:
    """The second process. It ends with an error, as it should, if the first one dies."""
    gc.disable()
    main, own, home, feeds, folders = pickle.load(sys.stdin.buffer)
    from memidx.index import build  # after the read, which the first process waits for

    def loaded_items() -> sqlite3.Connection:
        pickle.load(sys.stdin.buffer)
        # With no locks: the first process holds one, to add pages to tables that this one never reads.
        return sqlite3.connect(f"{Path(main).as_uri()}?immutable=1", uri=True)

    target = sqlite3.connect(own, isolation_level=None)
    target.execute("PRAGMA page_size = 65536")  # fewer writes here, and fewer reads when it is copied in
    build.start(target)
    rows = build.second_half(target, Job(Home(home), feeds, folders), loaded_items)
    target.commit()
    print(json.dumps(rows), flush=True)
    os._exit(0)  # freeing millions of objects one by one would hold the first process up
