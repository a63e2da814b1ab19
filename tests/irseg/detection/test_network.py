import pytest
import safetensors.torch
import torch
from irseg.experiments.training.pretrained import _counterparts, load_pretrained
from torchvision.models import mobilenet_v3_large

from irseg import InputError
from irseg.detection.backbone import Backbone, _in_bands
from irseg.detection.dense import DenseDetector
from irseg.synthesis.words import SyntheticWords


def test_the_backbone_is_torchvisions_mobilenet_where_the_gates_see_the_whole_image():
    torch.manual_seed(0)
    theirs, ours = mobilenet_v3_large().features[:13].eval(), Backbone().eval()
    for layer in theirs.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.eps = 1e-5
            layer.running_var.uniform_(0.05, 0.3)
    ours.load_state_dict(dict(zip(ours.state_dict(), theirs.state_dict().values(), strict=True)))
    images, (mean, deviation) = torch.rand(1, 3, 64, 96), torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    with torch.no_grad():
        expected = theirs((images - mean[:, None, None]) / deviation[:, None, None])
        assert (ours(images)[-1] - expected).abs().max() < 1e-3 * expected.abs().max()


@pytest.mark.parametrize("size", [(16, 16), (48, 512), (112, 2048)])
def test_a_block_gives_the_same_in_bands(size):
    block, features = Backbone().stages[0][0].eval(), torch.randn(2, 16, *size)
    with torch.no_grad():
        torch.testing.assert_close(_in_bands(block, features), block(features))


def test_a_place_does_not_depend_on_what_is_far_away():
    network, images = DenseDetector(precision="float32").network(), torch.rand(1, 3, 32, 1600).repeat(2, 1, 1, 1)
    images[1, ..., 900:] = 0
    for first, second in network(images):
        torch.testing.assert_close(first[..., :32], second[..., :32], atol=1e-3, rtol=0)


def test_pretrained_weights_fill_every_layer_and_the_early_ones_stay_as_they_are(tmp_path):
    source, filled = Backbone(), Backbone()
    layers = ((name, module.state_dict()) for module, name in _counterparts(source))
    tensors = {f"{name}.{key}": tensor for name, state in layers for key, tensor in state.items()}
    safetensors.torch.save_file(tensors, tmp_path / "a.safetensors")
    load_pretrained(filled, str(tmp_path / "a.safetensors"))
    torch.testing.assert_close(filled.state_dict(), source.state_dict())
    filled.train()(torch.rand(2, 3, 32, 32))[-1].sum().backward()
    early, late = filled.stages[0][1].project, filled.stages[1][0].project
    assert (early.conv.weight.grad, early.norm.num_batches_tracked, late.norm.num_batches_tracked) == (None, 0, 1)

    safetensors.torch.save_file({"other": torch.zeros(1)}, tmp_path / "b.safetensors")
    for name in ("b.safetensors", "absent.safetensors"):
        with pytest.raises(InputError, match="cannot take timm's"):
            load_pretrained(Backbone(), str(tmp_path / name))


def test_small_images_are_seen_in_a_batch_as_they_are_alone():
    words = SyntheticWords(count=4, seed=0)
    images = [words[index].image[:, index:, : 128 - 9 * index] for index in range(4)] + [torch.rand(3, 200, 200)]
    detector = DenseDetector()
    together, alone = list(detector.each(images)), [detector(image) for image in images]
    assert any(sighting.words for sighting in alone)
    for first, second in zip(together, alone, strict=True):
        torch.testing.assert_close(first.strokes, second.strokes, atol=1, rtol=0)
        assert [word.score for word in first.words] == pytest.approx([word.score for word in second.words], abs=0.01)
