"""The optimiser and the learning rate of every training."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

_WIDEST_HEAD = 10
_PRETRAINED_PACE = 0.35


class StackedMuon(torch.optim.Muon):
    """Muon, scaled to match AdamW. torch's own step takes one matrix at a time, which leaves a GPU idle, and in
    bfloat16, which makes it a hundred times slower on a CPU without instructions for that."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        alike = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is not None:
                alike[matrix.shape].append(matrix)
                if not self.state[matrix]:
                    self.state[matrix]["momentum_buffer"] = torch.zeros_like(matrix)
        for shape, matrices in alike.items():
            gradients, momenta = [m.grad for m in matrices], [self.state[m]["momentum_buffer"] for m in matrices]
            torch._foreach_lerp_(momenta, gradients, 1 - group["momentum"])
            updates = _orthogonalized(torch.stack(gradients).lerp_(torch.stack(momenta), group["momentum"]), group)
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(matrices, updates.unbind(), alpha=-0.2 * max(shape) ** 0.5 * group["lr"])


def _orthogonalized(matrices: Tensor, group: dict[str, Any]) -> Tensor:
    """(B, M, N) matrices with their singular values brought near 1, by Newton-Schulz iterations."""
    is_tall, (first, third, fifth) = matrices.shape[1] > matrices.shape[2], group["ns_coefficients"]
    wide = normalize(matrices.mT if is_tall else matrices, dim=(1, 2), eps=group["eps"])  # type: ignore[arg-type]
    wide = wide.bfloat16() if wide.is_cuda else wide
    for _ in range(group["ns_steps"]):
        gram = wide @ wide.mT
        wide = torch.baddbmm(wide, torch.baddbmm(gram, gram, gram, beta=third, alpha=fifth), wide, beta=first)
    return (wide.mT if is_tall else wide).to(matrices.dtype).contiguous()


class Optimizer:
    """Muon for the inner layers, which it trains in fewer steps than AdamW does, and AdamW for the rest.

    Args:
        pretrained: a part of the model that learns slowly, so that it keeps what it knows.
    """

    def __init__(self, model: nn.Module, weight_decay: float, pretrained: nn.Module | None = None) -> None:
        self._model = model
        known = set() if pretrained is None else set(pretrained.modules())
        fresh = [module for module in model.modules() if module not in known]
        convolutions = [module.weight for module in fresh if isinstance(module, nn.Conv2d)]
        dense = [m.weight for m in fresh if isinstance(m, nn.Linear) and m.out_features > _WIDEST_HEAD]
        self._inner = convolutions[1:-1] if convolutions else dense[1:]
        # Muon takes matrices only, so it gets views of the kernels, which are stored channels-last.
        self._matrices = [kernel.detach().movedim(1, -1).view(len(kernel), -1) for kernel in self._inner]
        inner = set(self._inner)
        rest = [tensor for module in fresh for tensor in module.parameters(recurse=False) if tensor not in inner]
        groups: list[dict[str, Any]] = [{"params": rest}]
        if pretrained is not None:
            groups.append({"params": list(pretrained.parameters()), "pace": _PRETRAINED_PACE})
        self.parts: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, weight_decay=weight_decay)]
        if self._matrices:
            self.parts.append(StackedMuon(self._matrices, weight_decay=weight_decay))

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        """One step down the loss."""
        self._model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._model.parameters(), 5.0)
        for matrix, kernel in zip(self._matrices, self._inner, strict=True):
            matrix.grad = None if kernel.grad is None else kernel.grad.movedim(1, -1).reshape(matrix.shape)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = learning_rate * group.get("pace", 1)
            part.step()


def warm_and_cool(progress: float) -> float:
    """The share of the peak learning rate: it rises over the first 3% of the training, and falls over the last 70%."""
    return min(1, progress / 0.03, (1 - progress) / 0.7)
