"""Libraries that only an extra installs."""

import sys
from importlib import import_module
from types import ModuleType

from ..errors import DiffRamanError

# The package to install, where it is not named as its module is.
_PACKAGES = {"wdf": "renishaw-wdf"}


def require(module: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        top = module.partition(".")[0]
        package = _PACKAGES.get(top, top.replace("_", "-"))
        # This very Python, whose environment need not be the active one.
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        raise DiffRamanError(
            f"{purpose} needs an extra package. Install it with: {python} -m pip install {package}"
        ) from None
