"""Saving, reading, searching and changing facts."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
