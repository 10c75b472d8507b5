"""The two networks. This module's path is written into every saved `model_index.json`."""

from .unet import RamanUNet2DModel
from .vq import RamanVQModel

__all__ = ["RamanUNet2DModel", "RamanVQModel"]
