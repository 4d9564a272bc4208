"""What a model is given without asking: the briefing, and the facts that a prompt, file or error brings."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
