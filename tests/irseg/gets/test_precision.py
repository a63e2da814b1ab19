import numpy as np
import pytest
import torch
from irseg.experiments.train_detector import detection_loss
from irseg.experiments.training.trace_examples import as_one_frame, words_of_traces

from irseg import settings
from irseg.gets.contours import SidedTracer
from irseg.gets.features import describe_pyramid
from irseg.gets.network import TraceNetwork


@pytest.fixture
def float64():
    """Switches the default type for the rest of the test."""
    yield lambda: torch.set_default_dtype(torch.float64)
    torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("name", ["gets", "mser", "paper"])
def test_the_callers_precision_changes_no_detection(name, sign, device, float64):
    def detected():
        detector = settings.build(settings.compose("detect", [f"detector={name}"]).detector).to(device)
        return np.column_stack(detector.propose(np.ascontiguousarray(sign[0][60:180])))

    plain = detected()
    assert len(plain) >= 2
    with torch.autocast(device.type, torch.bfloat16):
        np.testing.assert_allclose(detected(), plain, rtol=1e-5 if device.type == "cuda" else 0)
    float64()
    np.testing.assert_allclose(detected(), plain, rtol=1e-5 if device.type == "cuda" else 0)


def test_the_trace_network_learns_in_bfloat16(sign, device):
    words = np.array([(x, y, x + w, y + h) for x, y, w, h in sign[1].values()], np.float32)
    features, boxes, style = as_one_frame([describe_pyramid(sign[0], SidedTracer())])
    example = features, boxes, style, torch.from_numpy(words_of_traces(boxes.numpy(), words)), torch.from_numpy(words)
    torch.manual_seed(0)
    network, losses = TraceNetwork().to(device), []
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(20):
        with torch.autocast(device.type, torch.bfloat16):
            loss = detection_loss(network, *(tensor[None].to(device) for tensor in example))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < 0.4 * losses[0]
