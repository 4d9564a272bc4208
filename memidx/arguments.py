"""Checks of the arguments that many of `Memory`'s methods share."""

from typing import Any, get_args

from memidx.errors import InputError
from memidx.texts import t
from memidx.types import ReadScope, Scope


def check_choice(name: str, value: object, literal: Any) -> None:
    """Raise InputError unless the value is one of those that the `Literal` type lists."""
    if value not in get_args(literal):
        raise InputError(
            t("facts.bad_choice", name=name, value=repr(value), choices=", ".join(get_args(literal)))
        )


def check_paging(limit: int | None, offset: int = 0) -> None:
    """Raise InputError for a limit below 1 or a negative offset."""
    if limit is not None and limit < 1:
        raise InputError(t("facts.bad_limit", value=limit))
    if offset < 0:
        raise InputError(t("audit.bad_offset", value=offset))


def scope_or_both(scope: Scope | None) -> ReadScope:
    """Return the scope, or `both` if none was given. Raises InputError for an unknown one."""
    if scope is not None:
        check_choice("scope", scope, Scope)
    return scope or "both"
