"""Both networks are what their diffusers parents are, in each preset and in each format."""

import inspect
from pathlib import Path

import pytest
import torch
from diffusers import UNet2DModel, VQModel

from difframan import DiffRamanError, DiffRamanPipeline, RamanUNet2DModel, RamanVQModel

FORMAT_1 = Path(__file__).parents[1] / "format_1"
LABELS = torch.tensor([0, 1])


@pytest.fixture(params=["fast", "paper", "fast of format 1"])
def any_pipe(request, saved_pipeline):
    folders = {"fast": saved_pipeline, "paper": FORMAT_1 / "paper"}
    return DiffRamanPipeline.from_pretrained(folders.get(request.param, FORMAT_1 / "fast"))


def figures_for(vqvae):
    side = vqvae.config.sample_size
    return vqvae.class_embedding.weight[:2].view(2, 1, side, side) + 0.01 * torch.randn(side, side)


def test_they_have_their_parents_parts_and_config_keys(any_pipe):
    vqvae, unet = any_pipe.vqvae, any_pipe.unet
    for model, parent in ((vqvae, VQModel), (unet, UNet2DModel)):
        assert isinstance(model, parent)
        assert set(inspect.signature(parent.__init__).parameters) - {"self"} <= set(model.config)
        type(model).from_config(model.config).load_state_dict(model.state_dict())
    figures = figures_for(vqvae)
    latents = vqvae.encode(figures).latents
    torch.testing.assert_close(latents.flatten(), vqvae.encoder(figures, LABELS).flatten())
    by_parts = vqvae.decoder(vqvae.quantize(latents)[0], LABELS)
    torch.testing.assert_close(vqvae(figures).sample, by_parts)
    assert unet(latents, 3, LABELS).sample.shape == latents.shape


def test_gradient_checkpointing_stores_less_and_gives_the_same_gradients(any_pipe):
    unet, noisy = any_pipe.unet.train(), torch.randn(2, *any_pipe.unet.latent_shape)

    def backward():
        stored = []
        with torch.autograd.graph.saved_tensors_hooks(lambda t: stored.append(t) or t, lambda t: t):
            loss = unet(noisy, 100, LABELS).sample.square().sum()
        return len(stored), torch.autograd.grad(loss, list(unet.parameters()))

    stored, expected = backward()
    for model in (unet, any_pipe.vqvae):
        model.enable_gradient_checkpointing()
        assert model.is_gradient_checkpointing
    fewer, found = backward()
    assert fewer < stored
    torch.testing.assert_close(found, expected)


def test_the_fast_unet_is_convolutional_and_uses_its_label(pipe):
    assert isinstance(pipe.unet.conv_in, torch.nn.Conv2d)
    noisy = torch.randn(1, *pipe.unet.latent_shape).repeat(2, 1, 1, 1)
    first, second = pipe.unet(noisy, 250, LABELS).sample
    assert (first - second).abs().max() > 1e-3


def test_nothing_is_dropped_without_a_word(pipe):
    latents = torch.zeros(2, *pipe.vqvae.latent_shape)
    for call, message in [
        (lambda: pipe.vqvae.decode(latents), "class_labels"),
        (lambda: pipe.vqvae.decode(latents, shape=(2,), class_labels=LABELS), "shape"),
        (lambda: pipe.unet(latents, 3, LABELS[:1]), "one id for each"),
        (lambda: RamanVQModel(weak_factors=3), "weak_factors"),
        (lambda: RamanVQModel.from_config(pipe.vqvae.config, act_fn="gelu"), "act_fn"),
        (lambda: RamanUNet2DModel(global_rows=1, center_input_sample=True), "center_input_sample"),
    ]:
        with pytest.raises(DiffRamanError, match=message):
            call()


def test_center_input_sample_acts_as_in_the_parent():
    plain = RamanUNet2DModel(4, 2, (8,), 2)
    centred = RamanUNet2DModel.from_config(plain.config, center_input_sample=True)
    centred.load_state_dict(plain.state_dict())
    noisy = torch.randn(2, 2, 4, 4)
    torch.testing.assert_close(centred(noisy, 1, LABELS)[0], plain(2 * noisy - 1, 1, LABELS)[0])
