"""Rebuilding the index, and the daily upkeep."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
