"""The command line. Each command mirrors a method of `Memory`."""
