"""The training loop that every model shares: seeded, resumable, with curves in TensorBoard."""

import io
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from irseg.console import track
from irseg.errors import require
from irseg.io.files import write_atomically
from irseg.weights import save_weights

from ..runner.runs import Run
from .draws import Draw, Draws, Example
from .optimizer import Optimizer, warm_and_cool

Prepare = Callable[[Sequence[Example]], Sequence[Example]]
_CHECKPOINT_VERSION = 1
_LOG_EVERY = 20


@dataclass(frozen=True)
class Trainer:
    """Trains in rounds. Each draws fresh examples from the seed and its number, and ends with a checkpoint.

    Attributes:
        rounds: how many.
        examples: drawn in each round.
        passes: over each round's examples, since drawing one costs about as much as learning from it.
        learning_rate: its peak.
        precision: bfloat16 is about twice as fast where the processor has it, and far slower elsewhere.
        workers: processes that draw the examples; None suits the machine. The result does not depend on them.
    """

    rounds: int
    examples: int
    passes: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    precision: Literal["float32", "bfloat16"] = "float32"
    workers: int | None = None

    def __post_init__(self) -> None:
        sizes = self.rounds, self.examples, self.passes, self.batch_size, self.learning_rate
        require(min(sizes) > 0, "rounds, examples, passes, batch_size and learning_rate must be positive")
        require((self.workers or 0) >= 0, "workers cannot be negative")

    def train(
        self,
        run: Run,
        model: nn.Module,
        kind: str,
        draw: Draw,
        loss: Callable[..., Tensor],
        validate: Callable[[], Mapping[str, float]],
        prepare: Prepare = list,
        pretrained: nn.Module | None = None,
        stage: str = "",
    ) -> dict[str, float]:
        """Train `model`, and write KIND.safetensors into the run's folder.

        Args:
            draw: gives one example. Examples whose tensors have equal shapes are batched.
            loss: gives the summed loss of a batch's tensors.
            validate: gives the metrics to log after each round.
            prepare: does the work on a round's examples that is cheaper on all of them at once.
            pretrained: a part of the model that learns slowly.
            stage: names the curves and the checkpoint of a run's second training.
        """
        run.config.require_used()
        model.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimizer = Optimizer(model, self.weight_decay, pretrained)
        prefix = stage and f"{stage}_"
        checkpoint = run.folder / f"{prefix}checkpoint.pt"
        first, step = self._resume(run, checkpoint, model, optimizer)
        rounds = self.fit(model, optimizer, draw, loss, run.config.seed, first, prepare)
        for number, losses in enumerate(track(rounds, f"Training {kind}", self.rounds - first), first):
            for place in range(0, len(losses), _LOG_EVERY):
                run.board.add_scalar(f"train/{prefix}loss", fmean(losses[place : place + _LOG_EVERY]), step + place)
            step += len(losses)
            for name, value in self._evaluate(model, validate).items():
                run.board.add_scalar(f"validation/{prefix}{name}", value, step)
            self._checkpoint(run, model, optimizer, number + 1, step, checkpoint)
        save_weights(model, kind, run.folder / f"{kind}.safetensors", run.portable_settings())
        return {prefix + name: value for name, value in {"steps": step, **self._evaluate(model, validate)}.items()}

    def fit(
        self,
        model: nn.Module,
        optimizer: Optimizer,
        draw: Draw,
        loss: Callable[..., Tensor],
        seed: int,
        first: int = 0,
        prepare: Prepare = list,
    ) -> Iterator[list[float]]:
        """Train on the model's device, from round `first` on. Yields each round's losses for an example, by step."""
        device = next(model.parameters()).device
        drawn = Draws(draw, self.examples, seed).rounds(range(first, self.rounds), device, self.workers)
        for number, examples in enumerate(drawn, first):
            random = np.random.default_rng([seed, 1 + number])
            torch.manual_seed(int(random.integers(2**31)))
            ready = prepare(examples)
            batches = [batch for _ in range(self.passes) for batch in self._shuffled_batches(ready, random)]
            model.train()
            losses = []
            for place, members in enumerate(batches):
                progress = (number + (place + 0.5) / len(batches)) / self.rounds
                tensors = [torch.stack(column) for column in zip(*members, strict=True)]
                with torch.autocast(device.type, torch.bfloat16, enabled=self.precision == "bfloat16"):
                    total = loss(*tensors)
                optimizer.descend(total / self.batch_size, self.learning_rate * warm_and_cool(progress))
                losses.append(total.detach() / len(members))
            # They are read once a round, as reading makes a GPU wait.
            values = torch.stack(losses).tolist()
            require(math.isfinite(sum(values)), f"the loss is not finite in round {number + 1}; lower learning_rate")
            yield values

    @staticmethod
    @torch.no_grad()
    def _evaluate(model: nn.Module, validate: Callable[[], Mapping[str, float]]) -> Mapping[str, float]:
        model.eval()
        return validate()

    def _shuffled_batches(self, examples: Sequence[Example], random: np.random.Generator) -> list[Sequence[Example]]:
        groups: dict[Any, list[Example]] = {}
        for index in random.permutation(len(examples)):
            groups.setdefault(tuple(tensor.shape for tensor in examples[index]), []).append(examples[index])
        size = self.batch_size
        batches = [group[first : first + size] for group in groups.values() for first in range(0, len(group), size)]
        # The few examples that are left over of a shape would give a step as large as any, in a noisier direction.
        full = [batch for batch in batches if 2 * len(batch) >= size] or batches
        return [full[index] for index in random.permutation(len(full))]

    @staticmethod
    def _checkpoint(run: Run, model: nn.Module, optimizer: Optimizer, rounds: int, step: int, path: Path) -> None:
        state = {
            "version": _CHECKPOINT_VERSION,
            "model": model.state_dict(),
            "optimizer": [part.state_dict() for part in optimizer.parts],
            "rounds": rounds,
            "step": step,
        }
        buffer = io.BytesIO()
        torch.save(state, buffer)
        run.board.flush()
        write_atomically(path, buffer.getvalue())

    @staticmethod
    def _resume(run: Run, path: Path, model: nn.Module, optimizer: Optimizer) -> tuple[int, int]:
        if not path.exists():
            return 0, 0
        state = torch.load(path, map_location=run.device, weights_only=True)
        require(state["version"] == _CHECKPOINT_VERSION, f"{path}: upgrade irseg to read version {state['version']}")
        model.load_state_dict(state["model"])
        for part, saved in zip(optimizer.parts, state["optimizer"], strict=True):
            part.load_state_dict(saved)
        return state["rounds"], state["step"]
