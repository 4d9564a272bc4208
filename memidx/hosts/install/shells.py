"""A hook's command as a line for the shell that its host uses.

Each line exits with 0 and stays silent, even once memidx is gone, because a failing hook can block a prompt.
A host gives the payload on standard input, or as Cursor does: `sh` gets a here-document after the line,
which reaches only its last command, and PowerShell gets a pipe before it, which reaches only its first.
"""

import re
import shlex
from collections.abc import Sequence


def sh_line(words: Sequence[str]) -> str:
    """Return the line for a POSIX shell that passes its standard input on."""
    return f"{shlex.join(words)} 2>/dev/null || true"


def grouped_sh_line(words: Sequence[str]) -> str:
    """Return the line for a POSIX shell as one command, so that a here-document can follow it."""
    return f"{{ {sh_line(words)}; }}"


def powershell_line(words: Sequence[str]) -> str:
    """Return the line for PowerShell 5.1 or later. It can follow a pipe, with or without `&`."""
    program = re.sub(r"[^\w.:/\\-]", r"`\g<0>", words[0])  # in quotes it would need a `&` of its own
    arguments = ("'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'" for word in words[1:])
    return f"{program} {' '.join(arguments)} 2>$null; trap {{ exit 0 }}; exit 0"


def portable_line(words: Sequence[str]) -> str:
    """Return one line for both shells, given words that need no quotes.

    `set` is harmless in sh, and in PowerShell keeps what is piped in. To PowerShell `"\\"` is a whole string,
    so it runs what follows, and exits. To sh all between the two is one string, so it goes on to `eval`.
    """
    command = " ".join(words)
    powershell = f"trap {{ exit 0 }}; if ($piped) {{ $piped | {command} }} else {{ {command} }}; exit 0"
    return rf"""set piped -Description "\"; {powershell}; "\"; eval '{sh_line(words)}'"""
