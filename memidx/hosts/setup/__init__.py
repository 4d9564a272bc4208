"""What `memidx setup` finds and does. The questions and the wording are the command line's."""
