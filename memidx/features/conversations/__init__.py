"""The turns of past conversations: capturing, recalling and compiling them."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
