"""What the journal's records mean: parsing, replay, history and undo."""
