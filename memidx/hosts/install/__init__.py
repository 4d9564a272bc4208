"""What the installers of all hosts share: describing edits to their files, and making them."""
