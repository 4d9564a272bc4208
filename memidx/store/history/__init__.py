"""Changes that work from the journal: undo, forget, and mending after a merge."""
