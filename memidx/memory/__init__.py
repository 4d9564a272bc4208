"""The one public class. Each module here holds its methods for one job, and composes the layers below."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memidx.memory.whole import Memory as Memory


def __getattr__(name: str) -> object:
    """`Memory` loads on first use, so that `memidx find` can start with only the part that it needs."""
    if name != "Memory":
        raise AttributeError(name)
    from memidx.memory.whole import Memory

    return Memory
