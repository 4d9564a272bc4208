"""What memidx does, a folder for each feature: functions of a `Context`, which `Memory` calls."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
