"""The loss of the networks of `joint`: a mask has to match its label and, where only a text is known, to read as it."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn.functional import affine_grid, binary_cross_entropy_with_logits, grid_sample

from irseg.recognition.line_network import HEIGHT, LineNetwork, line_width

from .text_loss import text_losses

# The reader sees the logits times this. It would otherwise take hints from greys that no hard mask shows.
_HARDNESS = 4.0
# The loss at which a mask's weight has halved. Some labels are wrong, and some rendered signs are past seeing.
_HOPELESS = 0.8


@dataclass(frozen=True)
class MaskObjective:
    """
    Attributes:
        reader: a frozen one.
        text_weight: of its loss, in nats, against that of the masks.
    """

    reader: LineNetwork
    text_weight: float

    def __call__(self, logits: Tensor, truth: Tensor, bias: Tensor, classes: Tensor, windows: Tensor) -> Tensor:
        """Summed over (B, 1, H, W) logits. `SignExamples.draw` describes the labels."""
        total = mask_loss(logits + bias[:, None, None, None], *(truth / 255).split(1, 1))
        if not (has_text := classes[:, 0] > 0).any():
            return total
        soft, hard = logits[has_text].sigmoid(), (_HARDNESS * logits[has_text]).sigmoid()
        size = [len(soft), 1, HEIGHT, line_width(1.15 * logits.shape[3] / logits.shape[2])]
        grid = affine_grid(windows[has_text], size, align_corners=False)
        lines = grid_sample(soft + (hard - soft).detach(), grid, align_corners=False)
        return total + self.text_weight * text_losses(self.reader(lines).characters, classes[has_text]).sum()


def mask_loss(logits: Tensor, coverage: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy plus one minus the soft F-score, which gives thin lettering as much weight as bold."""
    entropy = binary_cross_entropy_with_logits(logits, coverage, weights, reduction="none").mean((1, 2, 3))
    shares = logits.sigmoid()
    mismatch = (weights * (shares - coverage).square()).sum((1, 2, 3))
    losses = entropy + mismatch / ((shares.square() + coverage.square()).sum((1, 2, 3)) + 20)
    return _HOPELESS * (losses / _HOPELESS).log1p().sum()
