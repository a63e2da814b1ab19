"""`experiment=mnist`: the sliding window's network on handwritten digits, as the paper first trained it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import affine_grid, cross_entropy, grid_sample
from torchvision.datasets import MNIST

from irseg.errors import InputError
from irseg.gets.windows import WindowNetwork

from .runner.runs import Run
from .training.draws import Example
from .training.loop import Trainer

_HELP = "Set experiment.root to the folder that holds MNIST/raw; experiment.download=true lets torchvision fetch it."
_HELD_OUT_SHARE = 0.03


def _mnist(root: str, train: bool, download: bool) -> MNIST:
    folder = Path(root).expanduser()
    folder = folder / "mnist" if (folder / "mnist/MNIST").is_dir() else folder
    try:
        return MNIST(folder, train, download=download)
    except RuntimeError as error:
        raise InputError(f"found no MNIST in {root}. {_HELP}") from error


def sources(root: str, download: bool, **_: object) -> list[Path]:
    """What a run's identity covers. The root may hold other data sets too."""
    return [Path(_mnist(root, True, download).raw_folder)]


def _digits(root: str, train: bool, download: bool) -> tuple[Tensor, Tensor]:
    digits = _mnist(root, train, download)
    return digits.data / 255, digits.targets


def _distorted(examples: Sequence[Example]) -> list[Example]:
    """Each digit moved, turned and stretched a little."""
    digits, labels = map(torch.stack, zip(*examples, strict=True))
    warps = torch.eye(2, 3) + torch.randn(len(digits), 2, 3) * torch.tensor([0.09, 0.09, 0.06])
    grid = affine_grid(warps.to(digits), list(digits[:, None].shape), align_corners=False)
    return list(zip(grid_sample(digits[:, None], grid, align_corners=False)[:, 0], labels, strict=True))


def draw(digits: Tensor, labels: Tensor, random: np.random.Generator) -> Example:
    index = int(random.integers(len(digits)))
    return digits[index], labels[index]


def run(run: Run, root: str, download: bool, trainer: Trainer) -> dict[str, float]:
    digits, labels = _digits(root, True, download)
    network, held_out = WindowNetwork(10), max(1, int(_HELD_OUT_SHARE * len(digits)))

    def loss(windows: Tensor, truth: Tensor) -> Tensor:
        return cross_entropy(network(windows), truth, reduction="sum")

    @torch.no_grad()
    def error(windows: Tensor, truth: Tensor) -> float:
        return 100 * float((network(windows.to(run.device)).argmax(1).cpu() != truth).float().mean())

    def validate() -> dict[str, float]:
        return {"held_out_error": error(digits[:held_out], labels[:held_out])}

    metrics = trainer.train(
        run, network, "digits", partial(draw, digits[held_out:], labels[held_out:]), loss, validate, _distorted
    )
    return metrics | {"test_error": error(*_digits(root, False, download))}
