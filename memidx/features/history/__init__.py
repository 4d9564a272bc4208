"""What changed and when, and the ways back: undo, forget and verify."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
