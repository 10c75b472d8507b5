"""A stage's weights and optimiser state in one safetensors file, so resuming unpickles nothing."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ..errors import DiffRamanError
from ..io.files import atomic_file
from ..saving.validation import reporting_corruption


class Checkpoint:
    def __init__(
        self,
        path: Path,
        model: nn.Module,
        optimizer: torch.optim.Optimizer,
        scaler: torch.amp.GradScaler,
        data: Sequence[Tensor],
        settings: str,
    ) -> None:
        self.path, self.model, self.optimizer, self.scaler = path, model, optimizer, scaler
        shapes = [tuple(tensor.shape) for tensor in model.state_dict().values()]
        digest = hashlib.sha256(f"{settings}{shapes}".encode())
        for tensor in data:
            digest.update(tensor.cpu().contiguous().numpy().data)
        self.fingerprint = digest.hexdigest()

    def save(self, step: int) -> None:
        tensors = {f"model/{name}": value for name, value in self.model.state_dict().items()}
        for index, state in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        with atomic_file(self.path) as draft:
            save_file(
                {name: value.contiguous() for name, value in tensors.items()},
                draft,
                metadata={
                    "step": str(step),
                    "fingerprint": self.fingerprint,
                    "scaler": json.dumps(self.scaler.state_dict()),
                },
            )

    def restore(self) -> int:
        """Load the saved state, if there is any, and return the number of steps done."""
        if not self.path.exists():
            return 0
        advice = f"To start afresh, train without resuming. {self.path}"
        with reporting_corruption(advice), safe_open(self.path, "pt") as file:
            metadata = file.metadata()
            fingerprint, step = metadata["fingerprint"], int(metadata["step"])
        if fingerprint != self.fingerprint:
            raise DiffRamanError(
                f"{self.path} is from a run with other data, settings, seed or hardware. "
                "Resume with the same ones, or train without resuming."
            )
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        with reporting_corruption(advice):
            for key, value in load_file(self.path).items():
                part, name = key.split("/", 1)
                parts[part][name] = value.clone()  # let go of the file, which will be replaced
            self.model.load_state_dict(parts.pop("model"))
            state = {int(index): values for index, values in parts.items()}
            self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
            self.scaler.load_state_dict(json.loads(metadata["scaler"]))
        return step
