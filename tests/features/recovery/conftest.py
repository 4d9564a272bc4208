import pytest

from tests.features.recovery.repositories import Clone


@pytest.fixture
def repo(project, home):
    clone = Clone.started(project, home)
    with clone.memory:
        yield clone
