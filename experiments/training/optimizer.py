"""The optimiser and the learning rate of every training."""

import torch
from torch import Tensor, nn

_WIDEST_HEAD = 10


class Optimizer:
    """Muon for the inner layers, which it trains in fewer steps than AdamW does, and AdamW for the rest."""

    def __init__(self, model: nn.Module, weight_decay: float) -> None:
        self._model = model
        convolutions = [module.weight for module in model.modules() if isinstance(module, nn.Conv2d)]
        dense = [m.weight for m in model.modules() if isinstance(m, nn.Linear) and m.out_features > _WIDEST_HEAD]
        self._inner = convolutions[1:-1] if convolutions else dense[1:]
        # Muon takes matrices only, so it gets views of the kernels, which are stored channels-last.
        self._matrices = [kernel.detach().movedim(1, -1).view(len(kernel), -1) for kernel in self._inner]
        rest = [tensor for tensor in model.parameters() if not any(tensor is kernel for kernel in self._inner)]
        self.parts: list[torch.optim.Optimizer] = [torch.optim.AdamW(rest, weight_decay=weight_decay)]
        if self._matrices:
            self.parts.append(
                torch.optim.Muon(self._matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw")
            )

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        """One step down the loss."""
        self._model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._model.parameters(), 5.0)
        for matrix, kernel in zip(self._matrices, self._inner, strict=True):
            matrix.grad = None if kernel.grad is None else kernel.grad.movedim(1, -1).reshape(matrix.shape)
        for part in self.parts:
            part.param_groups[0]["lr"] = learning_rate
            part.step()


def warm_and_cool(progress: float) -> float:
    """The share of the peak learning rate: it rises over the first 3% of the training, and falls over the last 70%."""
    return min(1, progress / 0.03, (1 - progress) / 0.7)
