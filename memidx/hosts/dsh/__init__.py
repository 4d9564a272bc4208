"""DeepSeek Harness: a JavaScript bridge in the host, the Python child behind it, and their installer."""

# The installed bridge is a copy, which an upgrade leaves as it was. Raise this when an operation changes.
PROTOCOL = 2
