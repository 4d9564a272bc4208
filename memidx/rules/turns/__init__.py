"""The format of turn digests, and what is recalled from them."""
