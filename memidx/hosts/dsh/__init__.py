"""DeepSeek Harness: a JavaScript bridge in the host, the Python child behind it, and their installer."""
