"""Merging two branches' versions of a memory file."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
