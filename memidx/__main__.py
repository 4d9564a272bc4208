"""`memidx`, and `python -m memidx`."""

import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    from memidx.cli.main import run

    run()


if __name__ == "__main__":
    main()
