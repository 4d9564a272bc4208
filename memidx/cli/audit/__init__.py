"""The commands that report on the journal and on how full each memory is."""
