"""`memidx`, and `python -m memidx`."""

import atexit
import gc
import os
import sys


def main() -> None:
    gc.set_threshold(50_000)  # starting up makes many objects, and no garbage
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        getattr(sys, name).reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.argv[1:2] == ["hook"] and {"-h", "--help"}.isdisjoint(sys.argv):
        from memidx.hosts import hook

        hook.run(sys.argv[2:])
    from memidx.cli.main import run

    status = 1
    atexit.register(lambda: _leave(status))  # first in, so it runs after every other handler
    try:
        run()
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else int(bool(ending.code))
        raise


def _leave(status: int) -> None:
    """Taking the interpreter apart, object by object, would add a tenth to a short command."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except OSError:  # the command has reported it, or nobody is listening
        status = status or 1
    os._exit(status)


if __name__ == "__main__":
    main()
