"""Starts a line network from one of another shape or alphabet."""

import torch
from torch import nn

from irseg.layers import ConvBlock
from irseg.recognition.line_network import LineNetwork


@torch.no_grad()
def take_over(model: LineNetwork, earlier: LineNetwork) -> None:
    """Copy each layer that has a counterpart, and what the last one knows of each character."""
    (*layers, head), (*offered, earlier_head) = model.children(), earlier.children()
    for layer in layers:
        if offered and _shapes(layer) == _shapes(offered[0]):
            layer.load_state_dict(offered.pop(0).state_dict())
        elif isinstance(layer, ConvBlock):
            # A new block starts near the identity, so that those behind it get what they are used to.
            layer.get_parameter("norm.weight").fill_(0.1)
    known = earlier.alphabet.characters
    rows = {0: 0} | {1 + row: 1 + known.index(c) for row, c in enumerate(model.alphabet.characters) if c in known}
    if model.has_memory and earlier.has_memory:
        rows |= {row: row for row in (-3, -2, -1)}
    if _shapes(head)[0][1] == _shapes(earlier_head)[0][1]:
        # A new character starts out unlikely.
        for new, old, first in zip(head.parameters(), earlier_head.parameters(), (0, -6), strict=True):
            new.fill_(first)
            new[list(rows)] = old[list(rows.values())]


def _shapes(layer: nn.Module) -> list[torch.Size]:
    return [tensor.shape for tensor in layer.parameters()]
