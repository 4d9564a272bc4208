"""The panel that `memidx ui` serves."""
