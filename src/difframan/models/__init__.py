"""The VQ-VAE and the UNet, with their layers, and the figures that they work on."""

from .unet import RamanUNet2DModel
from .vq import RamanVQModel

__all__ = ["RamanUNet2DModel", "RamanVQModel"]
