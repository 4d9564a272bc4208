"""The one list of what needs a person, and the actions that settle each item."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
