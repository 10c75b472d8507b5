"""Where networks run."""

import torch

from ..errors import DiffRamanError


def pick_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, such as "cpu", "cuda:1" or "mps". By default, a GPU if there is one."""
    present = torch.accelerator.current_accelerator(check_available=True)
    if name is None:
        return present or torch.device("cpu")
    choices = ["cpu"]
    if present:
        numbered = (f"{present.type}:{index}" for index in range(torch.accelerator.device_count()))
        choices += [present.type, *numbered]
    if str(name) not in choices:
        raise DiffRamanError(f"There is no device {name!r} here: choose from {', '.join(choices)}.")
    return torch.device(name)
