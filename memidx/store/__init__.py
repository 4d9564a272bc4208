"""The files that hold the truth, and the only code that changes them."""
