"""A call of one of the agent's tools, in the same form whichever host reported it."""

from collections.abc import Sequence
from typing import NamedTuple

# Calls of these are reported too, so that what the model saved or read for itself is not given to it again.
CHANGING_TOOLS = ("memory_save", "memory_archive")
OWN_TOOLS = (*CHANGING_TOOLS, "memory_read", "memory_search")


class ToolUse(NamedTuple):
    """What one call of an agent's tool did."""

    written: Sequence[str] = ()  # paths
    read: Sequence[str] = ()
    command: str = ""  # a shell command
    directory: str = ""  # where it ran
    output: str = ""  # the command's, unless it is known to have succeeded
    failed: bool = False  # whether the command is known to have failed
    memory_exchange: str = ""  # the arguments and the reply, if the tool was one of memidx's own
    changed_memory: bool = False
