import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

from irseg.optim import Cauchy, Huber, LevenbergMarquardt, Separable, Status, linearize


def rosenbrock(params):
    x, y = params.split(1, 1)
    return torch.cat([10 * (y - x * x), 1 - x], 1)


def wave(params, t, observed):
    size, rate, phase = params.split(1, 1)
    angle = phase + 3 * t[:, None]
    return size * torch.exp(-rate * t[:, None]) * torch.cat([angle.sin(), angle.cos()], 1) - observed


def wave_problem(seed, batch=3):
    random = np.random.default_rng(seed)
    truth, t = torch.tensor(random.uniform(0.5, 1.5, (batch, 3))), torch.linspace(0, 2, 25).double().expand(batch, -1)
    return torch.ones_like(truth), [
        t,
        wave(truth[..., None], t, 0) + torch.tensor(random.normal(0, 0.05, (batch, 2, 25))),
    ]


def test_the_pointwise_jacobian_is_the_true_one():
    start, data = wave_problem(0, batch=1)
    expected = torch.autograd.functional.jacobian(lambda p: wave(p[None, :, None], *data).flatten(), start[0])
    for channels in (0, len(expected) // 25):
        torch.testing.assert_close(linearize(wave, start, data, 25, channels)[1][0], expected.T)


def test_solves_rosenbrock_within_a_budget(device):
    solution = LevenbergMarquardt(max_steps=45)(rosenbrock, torch.tensor([[-1.2, 1], [3, -2], [1, 1]], device=device))
    torch.testing.assert_close(solution.params.cpu(), torch.ones(3, 2), atol=1e-4, rtol=0)
    assert solution.status.tolist() == [Status.CONVERGED] * 3
    assert solution.steps[2] == 1


@given(st.integers(0, 1000), st.sampled_from([1.05, 10.0]))
def test_finds_the_minimum_that_scipy_finds_within_bounds(seed, highest):
    start, data = wave_problem(seed)
    bounds = torch.full((3,), 0.8).double(), torch.full((3,), highest).double()
    solution = LevenbergMarquardt(tolerance=1e-12)(wave, start, data, bounds)
    for i in range(3):

        def residual(params, i=i):
            return wave(torch.tensor(params)[None, :, None], *(tensor[i : i + 1] for tensor in data)).flatten().numpy()

        expected = least_squares(residual, start[i].numpy(), bounds=(0.8, highest))
        assert solution.cost[i].item() == pytest.approx(2 * expected.cost, rel=1e-5)


def test_a_broken_problem_gets_its_status_and_leaves_the_others_alone(device):
    start, data = wave_problem(1)
    start, data = start.to(device), [tensor.to(device) for tensor in data]
    alone = LevenbergMarquardt()(wave, start[2:], [tensor[2:] for tensor in data])
    data[1][0, 0, 0] = torch.nan
    together = LevenbergMarquardt()(wave, start, data)
    assert together.status.tolist() == [Status.NOT_FINITE, Status.CONVERGED, Status.CONVERGED]
    assert together.params[0].tolist() == [1, 1, 1]
    for name in ("params", "damping", "steps"):
        torch.testing.assert_close(getattr(together[2], name), getattr(alone, name))


def test_the_step_limit_is_reported_and_the_cost_never_rises():
    start = torch.tensor([[-1.2, 1.0]])
    solutions = [LevenbergMarquardt(max_steps=steps)(rosenbrock, start) for steps in range(8)]
    costs = [solution.cost.item() for solution in solutions]
    assert costs == sorted(costs, reverse=True)
    assert solutions[-1].status.item() == Status.STEP_LIMIT


def test_variable_projection_recovers_two_close_decays_in_few_steps():
    t = torch.linspace(0, 3, 60).double()[None]
    model = Separable(lambda rates, t: torch.exp(-rates * t[:, None]), ridge=1e-14)
    data = [t, (2 * torch.exp(-t) + 5 * torch.exp(-1.6 * t))[:, None]]
    start = torch.tensor([[0.5, 3.0]]).double()
    params = LevenbergMarquardt(max_steps=15)(model.residual, start, data, linearizer=model.linearize).params
    assert params[0].tolist() == pytest.approx([1, 1.6], abs=1e-3)
    assert model.coefficients(params[..., None], *data).flatten().tolist() == pytest.approx([2, 5], abs=0.02)


@pytest.mark.parametrize(("kernel", "loss"), [(Cauchy(0.1), "cauchy"), (Huber(0.1), "huber"), (torch.atan, "arctan")])
def test_a_robust_kernel_finds_scipys_minimum(kernel, loss):
    start, (t, observed) = wave_problem(2, batch=1)
    observed = observed[:, :1] + (torch.arange(25) % 6 == 0)

    def residual(params, t, observed):
        return wave(params, t, 0)[:, :1] - observed

    found = LevenbergMarquardt(tolerance=1e-14, kernel=kernel)(residual, start, [t, observed])
    expected = least_squares(
        lambda params: residual(torch.tensor(params)[None, :, None], t, observed).flatten().numpy(),
        start[0].numpy(),
        loss=loss,
        f_scale=getattr(kernel, "scale", 1),
        ftol=1e-14,
    )
    assert found.cost.item() == pytest.approx(2 * expected.cost, rel=1e-7)
    np.testing.assert_allclose(found.params[0], expected.x, atol=1e-4)


def decays(params, t, observed):
    rates, sizes = params.split(2, 1)
    return (sizes * torch.exp(-rates * t[:, None])).sum(1, keepdim=True) - observed


def test_linear_parameters_are_solved_within_their_bounds_and_save_steps():
    t = torch.linspace(0, 3, 60).double().expand(2, -1)
    observed = (2 * torch.exp(-t) + torch.tensor([[5], [-0.5]]) * torch.exp(-1.6 * t))[:, None]
    start, bounds = t.new_tensor([[0.5, 3, 1, 1]] * 2), (t.new_tensor([0.1, 1.5, 0, 0]), t.new_tensor([9.0] * 4))
    solver = LevenbergMarquardt(max_steps=200, tolerance=1e-12)
    projected, plain = (solver(decays, start, [t, observed], bounds, linear=linear) for linear in (2, 0))
    assert projected.params[0].tolist() == pytest.approx([1, 1.6, 2, 5], abs=1e-4)
    assert (projected.params[1, 3], projected.cost[1].item()) == (0, pytest.approx(plain.cost[1].item()))
    early, late = (LevenbergMarquardt(6)(decays, start, [t, observed], bounds, linear=n).cost[0] for n in (2, 0))
    assert early < 0.3 * late


@pytest.mark.parametrize("kernel", [None, Cauchy(0.1)])
@pytest.mark.parametrize("highest", [1.05, 10])
def test_the_implicit_gradient_is_that_of_the_minimum(kernel, highest):
    start, (t, observed) = wave_problem(3, batch=2)
    penalty, bounds = 0.1 * torch.ones(2, 1, 4).double(), (0 * start[0], highest * start[0])
    solver = LevenbergMarquardt(tolerance=1e-9, kernel=kernel, newton_steps=2)

    def solved(t, observed, penalty):
        return solver(wave, start, [t, observed], bounds, penalty=penalty).params

    inputs = [tensor.clone().requires_grad_() for tensor in (t, observed, penalty)]
    assert (solved(*inputs) == highest).any() == (highest < 2)
    assert torch.autograd.gradcheck(solved, inputs, fast_mode=True)


def test_what_the_backward_pass_keeps_does_not_grow_with_the_steps():
    def nodes(function):
        return {function}.union(*(nodes(child) for child, _ in function.next_functions if child is not None))

    start, (t, observed) = wave_problem(4)
    solutions = [LevenbergMarquardt(n, tolerance=0)(wave, start, [t, observed.requires_grad_()]) for n in (1, 12)]
    assert solutions[1].steps.max() > 5
    assert len({len(nodes(solution.params.grad_fn)) for solution in solutions}) == 1
