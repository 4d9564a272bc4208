"""Loading a package's modules only when they are used, so that a short command pays for no others."""

import sys
from importlib import import_module
from types import ModuleType


def load_on_first_use(package: str) -> None:
    """Make `package.name` import that module of the package. Call it from the package's `__init__`."""

    def load(name: str) -> ModuleType:
        try:
            return import_module(f"{package}.{name}")
        except ModuleNotFoundError as error:
            if error.name != f"{package}.{name}":
                raise
            raise AttributeError(name) from None

    vars(sys.modules[package])["__getattr__"] = load
