"""A stand-in for the example shop's code, which its facts name."""


def retry_charge(order: str) -> str:
    """Return the idempotency key with which an order is charged again."""
    return f"charge-{order}"
