"""Runs the command line, and turns errors and warnings into messages."""

import sys
import warnings
from contextlib import suppress

from memidx import texts
from memidx.cli.output import complain
from memidx.errors import MemidxError, MemidxWarning
from memidx.store.home import Home
from memidx.texts import t


def run() -> None:
    warnings.simplefilter("default", MemidxWarning)
    warnings.showwarning = lambda message, *_, **__: complain(t("cli.warning", message=message))
    try:
        _dispatch()
    except (BrokenPipeError, KeyboardInterrupt):
        sys.exit(1)
    except (MemidxError, OSError, UnicodeError) as error:
        is_adrift = isinstance(error, FileNotFoundError) and error.filename is None  # from `os.getcwd`
        complain(t("cli.error", message=t("cli.no_directory") if is_adrift else error))
        sys.exit(1)


def _dispatch() -> None:
    # Help and warnings are worded early, so the language must be known first. The command itself
    # reports whatever is wrong with the settings.
    with suppress(MemidxError), warnings.catch_warnings(action="ignore"):
        home = Home()
        texts.configure(home.language)
        home.settings()
    if sys.argv[1:2] == ["find"]:
        from memidx.cli import quick

        if quick.find(sys.argv[2:]):
            sys.exit(0)
    from memidx.cli.group import make_group, translate_click

    translate_click()
    make_group().main(prog_name="memidx", windows_expand_args=False)
