"""Where networks run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import RLock

import torch

from ..errors import DiffRamanError

# Held by whoever uses what threads cannot share: torch's global random numbers, cuDNN's flags,
# or Apple's GPU, which aborts the process when two threads use it (pytorch#197805).
TORCH_STATE = RLock()


@contextmanager
def running_on(device: torch.device) -> Iterator[None]:
    """On a GPU: let one thread in at a time, and choose kernels that repeat their results."""
    with ExitStack() as stack:
        if device.type != "cpu":
            stack.enter_context(TORCH_STATE)
        if device.type == "cuda":
            stack.enter_context(torch.backends.cudnn.flags(enabled=True, deterministic=True))
        yield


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
