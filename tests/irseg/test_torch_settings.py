"""The functions neither depend on the calling program's settings of torch nor disturb them."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch
from torch import nn

import irseg
from irseg.weights import _frozen, frozen, save_weights


@contextlib.contextmanager
def switched(setter, value, default):
    setter(value)
    try:
        yield
    finally:
        setter(default)


SETTINGS = {
    "autocast": lambda device: torch.autocast(device.type, torch.bfloat16),
    "float64": lambda _: switched(torch.set_default_dtype, torch.float64, torch.float32),
}


def outcomes(word, photo, device):
    """Tensors and other values that the functions give, from models that are loaded anew."""
    _frozen.cache_clear()
    quick = {
        "joint": [],
        "paper": [f"segmenter.blur_search.{o}=1" for o in ("sharp_iterations", "max_sigma")],
        "mrf": [],
    }
    fits = [irseg.segment(word, name, overrides=overrides, device=device) for name, overrides in quick.items()]
    readings = [irseg.read(word, reader=name, device=device) for name in ("ctc", "crf")]
    found = irseg.detect(photo, read=True, device=device)
    tensors = [*(fit.mask for fit in fits), *(fit.scene.colors for fit in fits), fits[0].render(), found.mask]
    return [*tensors, irseg.replace(word, "New", device=device).image], [*readings, *(w.text for w in found.words)]


def test_autocast_and_the_default_type_change_nothing(picture, sign, device):
    inputs = picture.crop((0, 0, 130, 64)), sign[0][50:190, 320:540], device
    tensors, values = outcomes(*inputs)
    assert values[-1] == "GATE"
    for name, setting in SETTINGS.items():
        with setting(device):
            found = outcomes(*inputs)
        torch.testing.assert_close(found[0], tensors, msg=lambda text, name=name: f"{name}: {text}")
        assert found[1] == values, name


def test_products_in_bfloat16_do_not_reach_the_fit(picture, monkeypatch):
    expected = irseg.segment(picture, device="cpu")
    types, lstsq = set(), irseg.optim.problem.bounded_lstsq
    monkeypatch.setattr(irseg.optim.problem, "bounded_lstsq", lambda *args: types.add(args[0].dtype) or lstsq(*args))
    with switched(partial(setattr, torch.backends.mkldnn.matmul, "fp32_precision"), "bf16", "none"):
        found = irseg.segment(picture, device="cpu")
    assert types == {torch.float64}
    torch.testing.assert_close(found.render(), expected.render(), atol=0.01, rtol=0)


@pytest.mark.parametrize("reader", ["ctc", "crf"])
def test_reading_leaves_the_global_generator_alone(reader, picture):
    _frozen.cache_clear()
    before = torch.get_rng_state()
    irseg.read(picture, reader=reader)
    assert torch.equal(torch.get_rng_state(), before)


def test_another_threads_draws_go_on_while_a_model_loads(tmp_path):
    def new_model():
        with ThreadPoolExecutor() as pool:
            draws.append(pool.submit(torch.rand, 3).result())
        return layers()

    def layers():
        return nn.ModuleList([nn.Conv2d(1, 2, 3), nn.Linear(2, 2), nn.LSTM(2, 2), nn.Embedding(2, 2)])

    save_weights(layers(), "mine", tmp_path / "mine", {})
    draws, twin = [], torch.Generator().set_state(torch.get_rng_state())
    frozen(new_model, "mine", str(tmp_path / "mine"))
    torch.testing.assert_close([*draws, torch.rand(3)], [torch.rand(3, generator=twin) for _ in range(2)])
