"""Turn digests, and the state of conversations under way."""
