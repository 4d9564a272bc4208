"""What the journal's records mean: parsing them, replaying them, and comparing the result with the files."""
