"""The web panel that `memidx ui` serves."""
