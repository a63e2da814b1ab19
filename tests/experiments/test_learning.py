"""Each training makes its network better at examples that it has not seen, or at least at those that it has."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import shapely
import torch
from irseg.experiments.training.dense_targets import DOUBTFUL, STROKE, UNKNOWN, dense_loss, dense_targets
from irseg.experiments.training.draws import Draws
from irseg.experiments.training.line_examples import LineExamples
from irseg.experiments.training.photo_examples import PhotoExamples, viewed
from irseg.experiments.training.real_text import RealPhotos, outlined_words
from irseg.experiments.training.transfer import take_over

import irseg
from irseg.data.photos import UNREADABLE, LabelledPhoto, PhotoSet
from irseg.detection.cores import cores_in
from irseg.detection.network import DenseNetwork, Maps
from irseg.imaging.outlines import fill
from irseg.recognition.line_network import LineNetwork
from irseg.synthesis.fonts import built_in_fonts, set_text
from irseg.synthesis.words import SyntheticWords
from irseg.weights import load_model

SHORT_FEEDBACK = "experiment.feedback.rounds=1", "experiment.feedback.examples=2", "experiment.feedback.passes=1"


@pytest.fixture
def trained(irseg_command, records):
    def train(kind, *settings, **trainer):
        sizes = [f"experiment.trainer.{key}={value}" for key, value in ({"rounds": 1} | trainer).items()]
        plain = "experiment.examples.fonts=null", "experiment.examples.word_list=null", "device=cpu"
        status, _, errors = irseg_command(
            "run", f"experiment=train_{kind}", *plain, *sizes, *settings, "hydra.run.dir=run"
        )
        assert status == 0, errors
        return records()[Path("run")]["metrics"]

    return train


def test_the_prior_learns_masks(trained):
    # Calling every pixel text scores 35 on these signs.
    assert trained("prior", *SHORT_FEEDBACK, examples=48, passes=3, batch_size=3)["synthetic_f"] > 41


def test_the_reader_learns_a_word_in_a_script_that_it_has_never_seen(trained):
    Path("words.txt").write_text("Шюд", "utf-8")
    examples = "common_words=[words.txt]", "script=Шюд", "severity=0", "sign_share=0"
    trained("ctc", *(f"experiment.examples.{setting}" for setting in examples), examples=96, passes=5, batch_size=4)
    image = torch.nn.functional.pad(1 - set_text("Шюд", built_in_fonts()[1], 48), (8,) * 4, value=1)
    assert irseg.read(image, overrides=["reader.weights=run/ctc.safetensors"]).text == "Шюд"
    assert irseg.read(image).text != "Шюд"


def test_a_network_of_another_alphabet_takes_over_what_it_can():
    earlier = load_model(LineNetwork, "ctc", None).eval()
    model = LineNetwork(**earlier.shape | {"alphabet": "Ж" + earlier.alphabet.characters[::-1]}).eval()
    take_over(model, earlier)
    lines = torch.rand(2, 1, 32, 64)
    old, new = earlier(lines), model(lines)
    torch.testing.assert_close(new.characters[..., 2:].flip(2), old.characters[..., 1:])
    torch.testing.assert_close((new.characters[..., 0], new.verdicts), (old.characters[..., 0], old.verdicts))


def test_the_trace_detector_learns_words(trained):
    settings = "data.count=2", "experiment.frames=1", "detector.threshold=0.2"
    assert trained("detector", *settings, examples=16, passes=6)["synthetic_f"] > 8


def test_the_examples_do_not_depend_on_the_workers():
    draw = LineExamples(None, None, [], None, [], 0.5, 0, 1.0, {}, {}).draw
    draws = pickle.loads(pickle.dumps(Draws(draw, examples=5, seed=3)))
    alone, shared = (list(draws.rounds(range(2), torch.device("cpu"), workers)) for workers in (0, 2))
    torch.testing.assert_close(alone, shared, rtol=0, atol=0)
    torch.testing.assert_close(list(draws.rounds(range(1, 2), torch.device("cpu"), 0)), alone[1:], rtol=0, atol=0)
    assert len({line.numpy().tobytes() for examples in alone for line, *_ in examples}) == 10


def page_of(lines, size=(128, 256)):
    """Black words at their places, and their boxes."""
    ink, boxes = np.zeros(size, np.float32), []
    for text, (x, y) in lines.items():
        word = set_text(text, built_in_fonts()[1], 30).numpy()
        ink[y : y + word.shape[0], x : x + word.shape[1]] = word
        boxes.append([x, y, x + word.shape[1], y + word.shape[0]])
    pixels = (255 - 255 * ink).astype(np.uint8)[..., None].repeat(3, 2)
    return LabelledPhoto(pixels, np.array(boxes, float), list(lines), mask=ink > 0.5)


def test_the_dense_network_learns_a_photo():
    photo = page_of({"Exit": (20, 18)}, (64, 128))
    targets = [target[None] for target in dense_targets(photo, np.zeros((64, 128), bool))]
    torch.manual_seed(0)
    network, images = DenseNetwork(), torch.from_numpy(photo.pixels).permute(2, 0, 1)[None] / 255
    optimizer = torch.optim.Adam(network.parameters(), 4e-3, fused=True)
    for _ in range(40):
        optimizer.zero_grad()
        dense_loss(maps := network(images), *targets).backward()
        optimizer.step()
    assert ((maps.strokes[0, 0] > 0).numpy() == photo.mask).mean() > 0.985
    (core,) = cores_in(maps.cores[0].sigmoid().detach().numpy(), maps.poses[0].detach().numpy())
    found, truth = shapely.Polygon(core.outline.polygon), shapely.box(*photo.boxes[0])
    assert found.intersection(truth).area > 0.7 * found.union(truth).area


def test_train_dense_gives_weights_that_load(trained, sign):
    sets = [f"experiment.{name}=null" for name in ("validation.kaist", "validation.icdar2015", "backbone")]
    sets += [f"experiment.examples.{name}=null" for name in ("photos.kaist", "photos.icdar2015", "photos.icdar2003")]
    sets += [f"experiment.examples.{name}=null" for name in ("words.icdar2015", "words.iiit5k")]
    assert trained("dense", *sets, "experiment.examples.side=64", examples=2, passes=1, batch_size=2)["steps"] == 1
    assert irseg.detect(sign[0], overrides=["detector.weights=run/dense.safetensors"]).words == []


class OnePhoto(PhotoSet):
    has_masks = True

    def __init__(self, photo):
        self.photo = photo

    def __len__(self):
        return 1

    def __getitem__(self, index):
        return self.photo


def test_labels_follow_a_photo_into_any_view():
    (photo,) = RealPhotos(OnePhoto(page_of({"North": (20, 20), "Gate": (90, 70)}))).load()
    random = np.random.default_rng(0)
    for view in (viewed(photo, 192, random) for _ in range(12)):
        inside = np.zeros(view.mask.shape, np.uint8)
        for polygon in view.polygons:
            fill(inside, polygon)
        assert (view.pixels[view.mask].max(1) < 170).sum() >= 0.97 * view.mask.sum()
        assert inside[view.mask].sum() >= 0.98 * view.mask.sum()


def test_a_rough_box_gives_its_line_but_not_where_a_word_ends():
    page = page_of({"North": (20, 12), "Gate": (130, 12), "up": (20, 60), "on": (20, 95)})
    boxes = np.array([[10, 2, 240, 45], [10, 50, 80, 125]], float)
    rough = LabelledPhoto(page.pixels, boxes, ["NorthGate", "upon"], mask=page.mask)
    (photo,) = RealPhotos(OnePhoto(rough), is_rough=True).load()
    assert photo.texts == [UNREADABLE, "NorthGate", UNREADABLE]
    np.testing.assert_allclose(photo.boxes[1], [*page.boxes[0, :2], *page.boxes[1, 2:]], atol=2.5)
    assert photo.boxes[2, 0] < page.boxes[0, 2] < page.boxes[1, 0] < photo.boxes[2, 2]


def test_text_that_a_rough_set_left_out_costs_little():
    def loss(label):
        labels, logits = torch.full((1, 8, 8), label), torch.full((1, 1, 8, 8), 4.0)
        maps = Maps(logits, torch.full((1, 2, 4, 4), -20.0), torch.zeros(1, 6, 2, 2))
        return float(dense_loss(maps, labels, torch.zeros(1, 5, 4, 4), torch.zeros(1, 4, 2, 2)))

    assert loss(UNKNOWN) == 0 < loss(STROKE) < 0.01 * loss(0)
    assert loss(DOUBTFUL) < 0.01 * loss(0)


def test_real_words_are_outlined_and_pasted_but_not_those_of_the_validation():
    words = SyntheticWords(count=3, height=32, sigma=(0, 0.5), highlight=(0, 0))
    kept = list(outlined_words(words, {words.texts[0]}, torch.device("cpu")))
    assert [word.text for word in kept] == words.texts[1:]
    rows, columns = np.nonzero(words[1].mask.numpy())
    np.testing.assert_allclose(kept[0].outline.box, [columns.min(), rows.min(), columns.max(), rows.max()], atol=5)
    examples = PhotoExamples(None, None, 320, 1, {}, {"drawn": words})
    examples.load(set(), torch.device("cpu"))
    assert any((examples.draw(np.random.default_rng(seed))[1] == UNKNOWN).any() for seed in range(12))
