import pytest

from tests.fuzz.seeds import SEEDS
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize(("name", "number"), [(name, n) for name in TARGETS for n in range(len(SEEDS[name]))])
def test_every_seed_keeps_the_promises_of_its_target(name, number):
    TARGETS[name](SEEDS[name][number])
