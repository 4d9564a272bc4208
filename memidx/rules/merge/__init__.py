"""Merging two branches' versions of a memory file."""
