"""Fitting text into a number of bytes, which is how hosts limit what a model gets."""


def size(text: str) -> int:
    """Return the text's length in bytes."""
    return len(text.encode())


def within(text: str, most_bytes: int) -> str:
    """Return the text if it fits, and else its start with an ellipsis, cut between words if it has any."""
    if size(text) <= most_bytes:
        return text
    start = text.encode()[: max(most_bytes - size("…"), 0)].decode(errors="ignore")
    whole_words = start.rpartition(" ")[0]
    return (
        start
        and (whole_words if whole_words and len(whole_words) > len(start) - 15 else start).rstrip() + "…"
    )
