"""The commands that save, read, search and settle facts."""
