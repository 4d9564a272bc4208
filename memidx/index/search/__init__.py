"""Relevance search, on FTS5 and an optional embedding model."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
