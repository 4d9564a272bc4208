"""The list of known projects, and the settings."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
