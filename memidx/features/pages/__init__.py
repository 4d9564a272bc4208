"""Concept pages: longer notes, each in a Markdown file of its own."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
