"""How badly a line network's frames spell a text. It trains the reader, and through a frozen reader the prior."""

import torch
from torch import Tensor
from torch.nn.functional import ctc_loss

from irseg.recognition.alphabet import Alphabet

_MOST_CLASSES = 64
# The loss, in nats, at which a line's weight has halved.
_HOPELESS = 4.0


def padded_classes(alphabet: Alphabet, text: str) -> Tensor:
    """A text's classes, filled up with blanks to one length."""
    classes = alphabet.classes(text)[:_MOST_CLASSES]
    return torch.tensor(classes + [0] * (_MOST_CLASSES - len(classes)))


def text_losses(logits: Tensor, classes: Tensor) -> Tensor:
    """The (B,) CTC losses of (B, T, classes) logits, for `padded_classes`."""
    log_probs = logits.log_softmax(2).transpose(0, 1)
    lengths = torch.full((len(logits),), len(log_probs))
    losses = ctc_loss(log_probs, classes, lengths, (classes > 0).sum(1), reduction="none", zero_infinity=True)
    # Many masks are past reading. Their losses are the largest, and their gradients only noise.
    return _HOPELESS * (losses / _HOPELESS).log1p()
