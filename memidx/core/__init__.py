"""Pure functions, with no I/O: the formats and the decisions."""
