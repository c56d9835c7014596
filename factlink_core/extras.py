"""Importing what only an extra installs."""

import importlib
from typing import Any

from factlink_core.errors import FactlinkError


def import_extra(module: str, extra: str, feature: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FactlinkError(
            f"{feature} needs {module.partition('.')[0]}. In the checkout of factlink, run: "
            f'pip install -e ".[{extra}]"'
        ) from error
