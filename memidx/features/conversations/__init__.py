"""Past conversations: capturing, importing, recalling, compiling and forgetting them."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
