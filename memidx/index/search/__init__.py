"""Relevance search, on FTS5 and an optional embedding model."""
