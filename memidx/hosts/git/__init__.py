"""Git, which runs no agent: a merge driver for the memory files."""
