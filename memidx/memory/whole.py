"""`Memory`, put together from its parts."""

from memidx.memory.auditing import Auditing
from memidx.memory.changing import Changing
from memidx.memory.compiling import Compiling
from memidx.memory.history import History
from memidx.memory.housekeeping import Housekeeping
from memidx.memory.maintaining import Maintaining
from memidx.memory.pages import Pages
from memidx.memory.reading import Reading
from memidx.memory.searching import Searching
from memidx.memory.transfer import Transfer
from memidx.memory.verifying import Verifying


class Memory(
    Auditing,
    Compiling,
    History,
    Maintaining,
    Verifying,
    Transfer,
    Pages,  # extends Changing, so it stands before it
    Changing,
    Housekeeping,
    Reading,
    Searching,
):
    """A project's memory, the user's, and a view of all known projects'.

    Every answer reflects the files as they are now. With `watch`, other projects are followed rather than
    checked on each call, and may lag by a second. One `Memory` may be shared between threads.
    """
