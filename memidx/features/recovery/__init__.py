"""Changes that git has discarded: finding them, telling of them, and bringing them back."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
