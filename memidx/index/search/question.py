"""What a search is asked, whether it looks among facts and pages or among past conversations."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memidx.index.search.periods import Period
from memidx.index.search.terms import Term
from memidx.types import Hit, Kind

if TYPE_CHECKING:
    from memidx.index.search.embedding import Model

Wanted = Callable[[Hit], bool] | None  # says which facts and pages may be in the answer


class Selection(NamedTuple):
    """Which facts and pages a search may see."""

    kinds: tuple[Kind, ...]
    projects: frozenset[str | None]  # None stands for the user
    unshared_of: frozenset[str | None]  # whose rows of the kinds that are never shared
    pending: bool


class Filters(NamedTuple):
    """What an answer is narrowed to. They change no score."""

    since: str | None = None  # these two as the journal writes times
    until: str | None = None
    host: str | None = None
    file: str | None = None  # from the project's root; a folder's path ends with "/"


class Question(NamedTuple):
    """A parsed question, with the limits under which it is answered."""

    text: str
    terms: Sequence[Term]
    period: Period | None
    filters: Filters
    limit: int
    scan: bool  # snippets are cut from masked text, so that a cut cannot leave half of a secret showing
    masked: bool  # a term counts only where it is still there after masking
    model: "Model | None"
    spare_numpy: bool = False  # it is not loaded, and the process may ask nothing more
