"""Finds what the files of a folder define, so that a new file is all that a new kernel takes."""

import importlib
import pkgutil
from typing import Any


def collect(package: str, table: str) -> list[Any]:
    """The items of the list named `table`, from each module of `gpu.PACKAGE`."""
    folder = importlib.import_module(f"{__package__}.{package}")
    modules = pkgutil.iter_modules(folder.__path__, f"{folder.__name__}.")
    return [item for module in modules for item in getattr(importlib.import_module(module.name), table)]
