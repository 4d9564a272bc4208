"""A second process for a large build: threads would queue for the interpreter.

It is a plain subprocess, as `multiprocessing` would run the caller's main script again.
"""

import json
import os
import pickle
import sqlite3
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from memidx.index.build_steps import Job, build_second_half, create_schema
from memidx.store import files
from memidx.store.folder import Folder
from memidx.store.home import Home

MIN_PROJECTS = 200  # with fewer, starting Python takes longer than it saves
# It reads its job before the slow imports, as the first process waits until the pipe has been read.
_PROGRAM = """
import gc, pickle, sys
gc.disable()
sys.path[:] = pickle.load(sys.stdin.buffer)
job = pickle.load(sys.stdin.buffer)
from memidx.index.build_worker import work
work(*job)
"""


class BuildWorker:
    """Runs a large build's second half in another process, into a file of its own.

    If it does not start or fails, the caller does that half too.
    """

    def __init__(self, connection: sqlite3.Connection, job: Job) -> None:
        _, _, main = connection.execute("PRAGMA database_list").fetchone()
        self.path = f"{main}-half"
        self._process: subprocess.Popen[bytes] | None = None
        self._wanted = bool(main) and len(job.folders) >= MIN_PROJECTS and (os.cpu_count() or 1) > 1
        if self._wanted:
            with suppress(OSError):
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
                self._process = subprocess.Popen(
                    [sys.executable, "-I", "-c", _PROGRAM],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
            self._send(sys.path, (main, self.path, job.home.path, job.loaders, job.folders))

    def allow_reading_items(self) -> None:
        """Tell the worker that the `items` table is complete and committed."""
        self._send(True)

    def wait(self) -> Counter[str] | None:
        """Wait for the worker, and return its row counts by loader; None if it did not run, or failed."""
        if self._process is None:
            return None
        output, _ = self._process.communicate()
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


def work(main: str, own: str, home: str, loaders: Sequence[str], folders: Sequence[Folder]) -> None:
    """Run as the worker: read the index at `main`, and write to `own`. Fails if the first process dies."""

    def loaded_items() -> sqlite3.Connection:
        pickle.load(sys.stdin.buffer)
        # With no locks: the first process holds one, to add pages to tables that this one never reads.
        return sqlite3.connect(files.sqlite_uri(main, "immutable=1"), uri=True)

    target = sqlite3.connect(own, isolation_level=None)
    target.execute("PRAGMA page_size = 65536")  # fewer writes here, and fewer reads when it is copied in
    create_schema(target)
    rows = build_second_half(target, Job(Home(home), loaders, folders), loaded_items)
    target.commit()
    print(json.dumps(rows), flush=True)
    os._exit(0)  # freeing millions of objects one by one would hold the first process up
