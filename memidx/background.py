"""Starting work that a hook has no time for, in a process that outlives it."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable

_PROGRAM = (
    "import importlib, json, sys; sys.path[:], module, name, *arguments = json.loads(sys.argv[1]); "
    "getattr(importlib.import_module(module), name)(*arguments)"
)


def start_process(function: Callable[..., object], *arguments: object, directory: str) -> None:
    """Call a module's function in a new process, with arguments that JSON can hold. Raises OSError."""
    import_path = [os.path.abspath(folder) for folder in sys.path]
    job = [import_path, function.__module__, function.__name__, *arguments]
    process = subprocess.Popen(
        # Isolated, since the working directory may be a stranger's repository.
        [sys.executable, "-I", "-c", _PROGRAM, json.dumps(job)],
        cwd=directory,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    threading.Thread(target=process.wait, daemon=True).start()  # or a server would collect zombies
