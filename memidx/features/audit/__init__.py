"""How full the memories are, and what the journals say happened to them."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
