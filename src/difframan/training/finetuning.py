"""Starting a network from the weights of another."""

from torch import nn


def inherit(model: nn.Module, base: nn.Module) -> None:
    """Copy the trained weights of `base` that fit `model`.

    Label embeddings belong to the old classes. Layers that start at zero stay so, as they make the
    closed-form statistics of the new data the starting point.
    """
    own = dict(model.named_parameters())
    shared = {
        name: weight
        for name, weight in base.named_parameters()
        if name in own and own[name].shape == weight.shape
        if own[name].any() and "class_embedding." not in name
    }
    model.load_state_dict(shared, strict=False)
