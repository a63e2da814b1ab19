"""The training loop that every model shares: seeded, resumable, with curves in TensorBoard."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from irseg.console import track
from irseg.errors import require
from irseg.io.files import write_atomically
from irseg.weights import save_weights

from ..runner.runs import Run

Batch = Sequence[Tensor]
_CHECKPOINT_VERSION = 1
_LOG_EVERY = 20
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
        nn.utils.clip_grad_norm_(self._model.parameters(), 5.0, error_if_nonfinite=True)
        for matrix, kernel in zip(self._matrices, self._inner, strict=True):
            matrix.grad = None if kernel.grad is None else kernel.grad.movedim(1, -1).reshape(matrix.shape)
        for part in self.parts:
            part.param_groups[0]["lr"] = learning_rate
            part.step()


def warm_and_cool(progress: float) -> float:
    """The share of the peak learning rate: it rises over the first 3% of the training, and falls over the last 70%."""
    return min(1, progress / 0.03, (1 - progress) / 0.7)


@dataclass(frozen=True)
class Trainer:
    """Trains in rounds. Each draws fresh examples from the seed and its number, and ends with a checkpoint.

    Attributes:
        rounds: how many.
        examples: drawn in each round.
        passes: over each round's examples, since drawing one costs about as much as learning from it.
        learning_rate: its peak.
        precision: bfloat16 is about twice as fast where the processor has it, and far slower elsewhere.
    """

    rounds: int
    examples: int
    passes: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    precision: Literal["float32", "bfloat16"] = "float32"

    def __post_init__(self) -> None:
        sizes = self.rounds, self.examples, self.passes, self.batch_size, self.learning_rate
        require(min(sizes) > 0, "rounds, examples, passes, batch_size and learning_rate must be positive")

    def train(
        self,
        run: Run,
        model: nn.Module,
        kind: str,
        draw: Callable[[np.random.Generator], Batch],
        loss: Callable[..., Tensor],
        validate: Callable[[], Mapping[str, float]],
        prepare: Callable[[Sequence[Batch]], Sequence[Batch]] = list,
    ) -> dict[str, float]:
        """Train `model`, and write KIND.safetensors into the run's folder.

        Args:
            draw: gives one example. Examples whose tensors have equal shapes are batched.
            loss: gives the summed loss of a batch's tensors.
            validate: gives the metrics to log after each round.
            prepare: does the work on a round's examples that is cheaper on all of them at once.
        """
        model.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimizer = Optimizer(model, self.weight_decay)
        first, step = self._resume(run, model, optimizer)
        for number in track(range(first, self.rounds), "Training", self.rounds - first):
            random = np.random.default_rng([run.config.seed, 1 + number])
            torch.manual_seed(int(random.integers(2**31)))
            examples = prepare([draw(random) for _ in range(self.examples)])
            batches = [batch for _ in range(self.passes) for batch in self._shuffled_batches(examples, random)]
            model.train()
            for place, members in enumerate(batches):
                progress = (number + (place + 0.5) / len(batches)) / self.rounds
                tensors = [torch.stack(column).to(run.device) for column in zip(*members, strict=True)]
                with torch.autocast(run.device.type, torch.bfloat16, enabled=self.precision == "bfloat16"):
                    total = loss(*tensors)
                optimizer.descend(total / self.batch_size, self.learning_rate * warm_and_cool(progress))
                if step % _LOG_EVERY == 0:
                    run.board.add_scalar("train/loss", total.item() / len(members), step)
                step += 1
            for name, value in self._evaluate(model, validate).items():
                run.board.add_scalar(f"validation/{name}", value, step)
            self._checkpoint(run, model, optimizer, number + 1, step)
        save_weights(model, kind, run.folder / f"{kind}.safetensors", run.portable_settings())
        return {"steps": step, **self._evaluate(model, validate)}

    @staticmethod
    @torch.no_grad()
    def _evaluate(model: nn.Module, validate: Callable[[], Mapping[str, float]]) -> Mapping[str, float]:
        model.eval()
        return validate()

    def _shuffled_batches(self, examples: Sequence[Batch], random: np.random.Generator) -> list[Sequence[Batch]]:
        groups: dict[Any, list[Batch]] = {}
        for index in random.permutation(len(examples)):
            groups.setdefault(tuple(tensor.shape for tensor in examples[index]), []).append(examples[index])
        size = self.batch_size
        batches = [group[first : first + size] for group in groups.values() for first in range(0, len(group), size)]
        # The few examples that are left over of a shape would give a step as large as any, in a noisier direction.
        full = [batch for batch in batches if 2 * len(batch) >= size] or batches
        return [full[index] for index in random.permutation(len(full))]

    @staticmethod
    def _checkpoint(run: Run, model: nn.Module, optimizer: Optimizer, rounds: int, step: int) -> None:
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
        write_atomically(run.folder / "checkpoint.pt", buffer.getvalue())

    @staticmethod
    def _resume(run: Run, model: nn.Module, optimizer: Optimizer) -> tuple[int, int]:
        path = run.folder / "checkpoint.pt"
        if not path.exists():
            return 0, 0
        state = torch.load(path, map_location=run.device, weights_only=True)
        require(state["version"] == _CHECKPOINT_VERSION, f"{path}: upgrade irseg to read version {state['version']}")
        model.load_state_dict(state["model"])
        for part, saved in zip(optimizer.parts, state["optimizer"], strict=True):
            part.load_state_dict(saved)
        return state["rounds"], state["step"]
