"""Checking the files and identifiers that facts name against the project's repository."""

from memidx.lazy import load_on_first_use

load_on_first_use(__name__)
