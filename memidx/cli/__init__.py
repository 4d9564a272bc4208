"""The command line. Its modules are named after the features, and each command calls `Memory`."""
