"""Runs the command line, and turns errors and warnings into messages."""

import sys
import warnings
from contextlib import suppress

from memidx import texts
from memidx.cli.output import print_to_stderr
from memidx.errors import MemidxError, MemidxWarning
from memidx.store.home import Home
from memidx.texts import t


def run() -> None:
    """Run the command in `sys.argv` and exit. An expected error becomes a message and status 1."""
    warnings.simplefilter("default", MemidxWarning)
    warnings.showwarning = lambda message, *_, **__: print_to_stderr(t("cli.warning", message=message))
    try:
        _dispatch()
    except (BrokenPipeError, KeyboardInterrupt):
        sys.exit(1)
    except (MemidxError, OSError, UnicodeError) as error:
        # `os.getcwd` names no file when the working directory has been deleted.
        cwd_is_gone = isinstance(error, FileNotFoundError) and error.filename is None
        print_to_stderr(t("cli.error", message=t("cli.no_directory") if cwd_is_gone else error))
        sys.exit(1)


def _dispatch() -> None:
    """Choose the language, then hand the arguments to the fast `find` or to click."""
    # Help and warnings are worded early, so the language must be known first. The command itself
    # reports whatever is wrong with the settings.
    with suppress(MemidxError), warnings.catch_warnings(action="ignore"):
        home = Home()
        texts.configure(home.language)
        home.settings()
    # These imports are late, so that a simple `find` does not pay for click, nor the others for `find`.
    if sys.argv[1:2] == ["find"]:
        from memidx.cli.facts.fast_find import try_find

        if try_find(sys.argv[2:]):
            sys.exit(0)
    from memidx.cli.group import make_group, translate_click

    translate_click()
    make_group().main(prog_name="memidx", windows_expand_args=False)
