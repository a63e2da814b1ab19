import torch
from irseg.experiments.training.optimizer import StackedMuon


def test_stacked_muon_takes_the_steps_of_torchs():
    generator, shapes = torch.Generator().manual_seed(0), [(6, 20), (6, 20), (12, 5)]
    starts = [torch.randn(shape, generator=generator) for shape in shapes]
    ours, theirs = ([start.clone() for start in starts] for _ in range(2))
    optimizers = StackedMuon(ours, 0.05, 0.1), torch.optim.Muon(theirs, 0.05, 0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for first, second in zip(ours, theirs, strict=True):
            first.grad = torch.randn(first.shape, generator=generator)
            second.grad = first.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for start, first, second in zip(starts, ours, theirs, strict=True):
        # torch's rounds to bfloat16.
        assert (first - second).norm() < 0.03 * (start - second).norm()
