"""`memidx`, and `python -m memidx`."""

import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    if sys.argv[1:2] == ["hook"] and {"-h", "--help"}.isdisjoint(sys.argv):
        from memidx.hosts import hook

        hook.run(sys.argv[2:])
    from memidx.cli.main import run

    run()


if __name__ == "__main__":
    main()
