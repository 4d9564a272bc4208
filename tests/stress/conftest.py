import os

import pytest


@pytest.fixture
def full():
    """`make stress` runs the full form; the short one is part of every test run."""
    return os.environ.get("MEMIDX_TEST_STRESS") == "full"


@pytest.fixture
def report(capsys, full):
    """Shows what a full run did."""

    def show(counts):
        if full:
            with capsys.disabled():
                print("", *(f"{count:>7,} {what}" for what, count in sorted(counts.items())), sep="\n")

    return show
