"""Coverage-guided fuzzing of memidx's own parsers: `python -m tests.fuzz --help`."""
