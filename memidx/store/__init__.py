"""The truth: the files, and the only code that changes them."""
