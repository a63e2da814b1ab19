import struct
from pathlib import Path

import numpy as np
import pytest
from irseg.experiments.reporting.box_scores import average_precision, match_outlines
from irseg.experiments.training.trace_classifiers import confusion
from PIL import Image, ImageDraw
from sklearn.metrics import balanced_accuracy_score
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from irseg.imaging.outlines import Ribbon
from irseg.synthesis.photos import SyntheticPhotos

QUICK_GETS = (
    "experiment=gets",
    "experiment.folds=2",
    "experiment.panels=1",
    *(f"experiment.svms.{name}.traces=300" for name in ("linear", "gaussian", "polynomial")),
)
ONE_ROUND = "experiment.trainer.rounds=1", "experiment.trainer.passes=3"


@pytest.fixture
def scene_set(tmp_path, sign):
    """The sign three times in each of ICDAR's splits. Its last word is labelled wrongly, and a fourth is not there."""
    boxes = {"NORTH": sign[1]["NORTH"], "gate": sign[1]["GATE"], "Other": sign[1]["Museum"], "no": (9, 9, 40, 20)}
    tags = "".join(
        f'<taggedRectangle x="{x}" y="{y}" width="{w}" height="{h}"><tag>{text}</tag></taggedRectangle>'
        for text, (x, y, w, h) in boxes.items()
    )
    for split in ("SceneTrialTrain", "SceneTrialTest"):
        (tmp_path / split).mkdir()
        Image.fromarray(sign[0]).save(tmp_path / split / "a.png")
        Image.fromarray(sign[0]).save(tmp_path / split / "a.jpg", quality=30)
        (tmp_path / split / "words.xml").write_text(
            f"<tagset>{3 * f'<image><imageName>a.jpg</imageName>{tags}</image>'}</tagset>"
        )
    return "data=icdar2003", "data.root=."


def test_a_true_box_is_matched_once_by_the_higher_score():
    found, truth = (
        np.array([[0, 0, 10, 10], [1, 0, 11, 10], [20, 0, 24, 10]]),
        np.array([[0, 0, 10, 10], [20, 0, 30, 10]]),
    )
    found, truth = ([Ribbon.of_box(box).polygon for box in boxes] for boxes in (found, truth))
    assert match_outlines(found, np.array([0.5, 0.9, 0.7]), truth, np.ones(2, bool)) == {0: None, 1: 0, 2: None}


def test_average_precision_counts_the_words_that_were_never_found():
    words = [{"score": 0.9, "match": 0}, {"score": 0.8, "match": None}, {"score": 0.7, "match": 1}]
    assert average_precision(words, 4) == pytest.approx(100 * (1 + 2 / 3) / 4)


def test_balanced_accuracy_is_scikit_learns_and_the_papers():
    is_text, scores = np.repeat([True, True, False, False], [1138, 965, 2113, 20673]), [1, -1, 1, -1]
    scores = np.repeat(scores, [1138, 965, 2113, 20673])
    figures = confusion(is_text, scores)
    assert figures["balanced_accuracy"] == pytest.approx(100 * balanced_accuracy_score(is_text, scores > 0))
    assert (round(figures["accuracy"], 1), round(figures["balanced_accuracy"], 1)) == (87.6, 72.4)


def test_detection_counts_boxes_and_readings(irseg_command, scene_set, records):
    assert irseg_command("run", "experiment=detection", *scene_set, "experiment.panels=1")[0] == 0
    ((folder, record),) = records().items()
    expected = {"true_words": 12, "precision": 100, "recall": 75, "read_precision": 200 / 3, "read_recall": 50}
    assert {name: record["metrics"][name] for name in expected} == pytest.approx(expected)
    assert set(EventAccumulator(str(folder)).Reload().Tags()["images"]) == {"photos/first", "photos/worst"}


def test_gets_trains_on_train_scores_test_and_saves_a_working_svm(irseg_command, scene_set, records):
    status, tables, _ = irseg_command("run", *QUICK_GETS, *scene_set, "experiment.network.steps=3")
    ((folder, record),) = records().items()
    metrics = record["metrics"]
    assert (status, "polynomial (published)" in tables, metrics["words_with_a_trace"]) == (0, True, 75)
    for table in ("cross_validation", "test"):
        for name in ("rule", "linear", "gaussian", "polynomial", "ours"):
            assert sum(metrics[f"{table}/{name}/{count}"] for count in ("tp", "fn")) == metrics["text_traces"]
    assert metrics["test/gaussian/balanced_accuracy"] > 70
    assert (metrics["invariance/shift 7 pixels/survivors"], metrics["invariance/none/change_plain"]) == (100, 0)
    assert metrics["invariance/turn 90/change_rotated"] < metrics["invariance/turn 90/change_plain"]
    tags = set(EventAccumulator(str(folder)).Reload().Tags()["images"])
    assert {"photo/edges", "angles/sequences", "angles/histograms", "classified/ours"} < tags
    weights = f"detector.weights={folder}/svm.safetensors"
    assert irseg_command("detect", "SceneTrialTest/a.png", "-o", "out", "detector=paper", weights)[0] == 0


def test_gets_learns_from_marked_photos_and_says_when_they_have_no_marks(irseg_command, records):
    Path("photos").mkdir()
    for has_marks in (False, True):
        for number, photo in enumerate(SyntheticPhotos(2, seed=1)):
            picture = Image.fromarray(photo.pixels).convert("L").convert("RGB")
            for left, top, right, bottom in photo.boxes if has_marks else ():
                ImageDraw.Draw(picture).line([left, (top + bottom) / 2, right, (top + bottom) / 2], "magenta", 2)
            picture.save(f"photos/{number}.jpg")
        status, _, errors = irseg_command(
            "run", *QUICK_GETS, "data=marked", "data.root=photos", "experiment.network=null"
        )
        assert (status, "magenta lines" in errors) == (int(not has_marks), not has_marks)


def test_training_a_detector_refuses_the_test_set_and_gives_usable_weights(irseg_command, scene_set):
    arguments = "run", "experiment=train_detector", *scene_set, *ONE_ROUND, "experiment.trainer.examples=2"
    arguments += "experiment.frames=2", "experiment.examples.fonts=null", "experiment.examples.word_list=null"
    assert "is a test set" in irseg_command(*arguments)[2]
    assert irseg_command(*arguments, "data.split=train", "hydra.run.dir=run")[0] == 0
    assert (
        irseg_command(
            "detect", "SceneTrialTest/a.png", "-o", "out", "detector=gets", "detector.weights=run/gets.safetensors"
        )[0]
        == 0
    )


def test_the_window_learns_text_and_costs_what_the_rule_says(irseg_command, scene_set, records):
    sizes = (
        "experiment.trainer.examples=2000",
        "experiment.scored=200",
        "experiment.frames=1",
        "experiment.strides=[14]",
    )
    assert irseg_command("run", "experiment=windows", *scene_set, *ONE_ROUND, *sizes)[0] == 0
    (record,) = records().values()
    assert record["metrics"]["balanced_accuracy"] > 75
    assert record["metrics"]["cost/window, stride 14/reads_per_pixel"] == 4


def test_mnist_is_read_from_its_own_files(irseg_command, records):
    assert "found no MNIST" in irseg_command("run", "experiment=mnist")[2]
    Path("mnist/MNIST/raw").mkdir(parents=True)
    labels, digits = np.arange(200, dtype=np.uint8) % 2, np.zeros((200, 28, 28), np.uint8)
    digits[labels == 0, 4:24, 12:16] = digits[labels == 1, 12:16, 4:24] = 255
    for split in ("train", "t10k"):
        Path(f"mnist/MNIST/raw/{split}-images-idx3-ubyte").write_bytes(
            struct.pack(">4i", 2051, 200, 28, 28) + digits.data
        )
        Path(f"mnist/MNIST/raw/{split}-labels-idx1-ubyte").write_bytes(struct.pack(">2i", 2049, 200) + labels.data)
    assert irseg_command("run", "experiment=mnist", *ONE_ROUND, "experiment.trainer.examples=1000")[0] == 0
    assert [record["metrics"]["test_error"] for record in records().values()] == [0]
