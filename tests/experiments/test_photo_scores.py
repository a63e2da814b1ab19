import itertools
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from irseg.experiments import detection, segmentation
from irseg.experiments.reporting.box_scores import match_outlines
from irseg.experiments.reporting.mask_scores import count_pixels, mask_columns, mask_figures
from irseg.experiments.reporting.significance import permutation_test
from PIL import Image
from sklearn.metrics import jaccard_score, precision_score, recall_score
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def random_counts(count, seed):
    random = np.random.default_rng(seed)
    shared, missed, false = random.integers(1, 300, (3, count)).tolist()
    rows = zip(shared, missed, false, strict=True)
    return [{"shared_pixels": s, "true_pixels": s + m, "found_pixels": s + f} for s, m, f in rows]


def pooled_iou(items):
    shared, true, found = np.sum([list(item.values()) for item in items], 0)
    return 100 * shared / (true + found - shared)


def rectangle(left, top, right, bottom):
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def test_mask_figures_are_scikit_learns_on_the_pixels_that_are_not_ignored():
    random = np.random.default_rng(0)
    photos = [
        random.random((3, side, 9)) < [[[found]], [[0.4]], [[0.2]]] for side, found in ((3, 0.9), (30, 0.3), (9, 0))
    ]
    metrics = segmentation.summarize([count_pixels(*photo) for photo in photos])
    pairs = [(truth[~ignored], found[~ignored]) for found, truth, ignored in photos]
    precision, recall = (np.mean([f(*p, zero_division=0) for p in pairs]) for f in (precision_score, recall_score))
    expected = [jaccard_score(*np.hstack(pairs)), precision, recall, scipy.stats.hmean([precision, recall])]
    assert [metrics[name] / 100 for name in ("fg_iou", "precision", "recall", "f")] == pytest.approx(expected)


def test_the_interval_is_scipys_bootstrap_over_images():
    items = random_counts(40, 0)
    shared, true, found = np.array([list(item.values()) for item in items]).T
    interval = scipy.stats.bootstrap(
        (shared, true + found - shared),
        lambda part, whole, axis: 100 * part.sum(axis) / whole.sum(axis),
        paired=True,
        method="percentile",
        random_state=1,
    ).confidence_interval
    metrics = segmentation.summarize(items)
    assert (metrics["fg_iou_low"], metrics["fg_iou_high"]) == pytest.approx(tuple(interval), abs=0.25)


def test_the_paired_test_agrees_with_trying_every_swap():
    pairs = list(zip(random_counts(8, 1), random_counts(8, 2), strict=True))
    gaps = [
        pooled_iou(p[s] for p, s in zip(pairs, swaps, strict=True))
        - pooled_iou(p[1 - s] for p, s in zip(pairs, swaps, strict=True))
        for swaps in itertools.product((0, 1), repeat=8)
    ]
    first, second = map(mask_columns, zip(*pairs, strict=True))
    gap, p = permutation_test(first, second, mask_figures)["fg_iou"]
    assert (gap, p) == (pytest.approx(gaps[0]), pytest.approx(np.mean(np.abs(gaps) >= abs(gaps[0])), abs=0.015))


def test_runs_are_compared_on_the_figures_that_both_have():
    word = {"score": 1, "kept": True, "match": 0, "right": True}
    read = [{"true_words": 1, "is_complete": True, "was_read": True, "words": [word]}] * 30
    missed = [read[0] | {"was_read": False, "words": []}] * 30
    assert detection.compare(read, read) == {"F": "+0.00 p=1", "read F": "+0.00 p=1"}
    assert detection.compare(missed, read) == {"F": "-100.00 p=0.0001"}
    words = [{"f": 80.0, "iou": 70.0}] * 30
    assert segmentation.compare(words, [{"f": 79.0, "iou": 70.0}] * 30) == {"F": "+1.00 p=0.0001", "IoU": "+0.00 p=1"}
    assert segmentation.compare(words, [{"psnr": 30.0}] * 30) == {}


def test_icdar_2015s_rule():
    diagonal, bow = np.array([[200, 0], [300, 100], [295, 105], [195, 5]]), rectangle(0, 50, 9, 59)[[0, 2, 1, 3]]
    truth = [rectangle(0, 0, 10, 10), rectangle(20, 0, 30, 10), rectangle(100, 0, 150, 50), diagonal, bow, bow[:1]]
    cases = [
        (rectangle(0, 0, 10, 10), 0.5, None),  # The next has the higher score.
        (rectangle(1, 0, 11, 10), 0.9, 0),
        (rectangle(20, 0, 25, 10), 0.9, None),  # An IoU of just a half.
        (rectangle(145, 0, 155, 10), 0.9, None),  # Just half in the unreadable word.
        (rectangle(195, 0, 300, 105), 0.9, None),  # The same bounds as the diagonal word.
        (diagonal + 1, 0.1, 3),
        (bow, 0.1, 4),
        (rectangle(144, 0, 154, 10), 0.9, "does not count"),
    ]
    found, scores, expected = zip(*cases, strict=True)
    assert match_outlines(found, np.array(scores), truth, np.arange(6) != 2) == dict(enumerate(expected[:-1]))
    assert match_outlines([], np.zeros(0), truth, np.ones(6, bool)) == {}
    assert match_outlines([bow], np.ones(1), [], np.zeros(0, bool)) == {0: None}


@pytest.fixture
def sign_folder(irseg_command, sign):
    """The sign, with GATE unreadable and the bar below the words ignored."""
    pixels, boxes = sign
    classes = np.where(pixels.mean(2) < 115, 100, 0).astype(np.uint8)
    classes[370:430] = 255
    lines = [
        f"{','.join(map(str, rectangle(x, y, x + w, y + h).ravel()))},{text.replace('GATE', '###')}\n"
        for text, (x, y, w, h) in boxes.items()
    ]
    for part in ("images", "masks", "words"):
        Path("set", part).mkdir(parents=True)
    Image.fromarray(pixels).save("set/images/간판.png")
    Image.fromarray(classes).save("set/masks/간판.png")
    Path("set/words/gt_간판.txt").write_text("".join(lines))
    return "data=photos", "data.root=set", "experiment.panels=1", "hydra.run.dir=run"


def test_a_run_scores_whole_masks_and_shows_the_truth(irseg_command, sign_folder):
    assert irseg_command("run", "experiment=segmentation", "segmenter=otsu", *sign_folder)[0] == 0
    metrics = json.loads(Path("run/metrics.json").read_text())["metrics"]
    assert (metrics["photos"], metrics["fg_iou"] > 75, "psnr" in metrics) == (1, True, False)
    assert set(EventAccumulator("run").Reload().Tags()["images"]) == {"photos/first", "photos/worst"}


def test_a_word_found_on_an_unreadable_one_counts_neither_way(irseg_command, sign_folder):
    assert irseg_command("run", "experiment=detection", "experiment.read=false", *sign_folder)[0] == 0
    metrics = json.loads(Path("run/metrics.json").read_text())["metrics"]
    assert [metrics[name] for name in ("true_words", "found_words", "f", "f_low")] == [2, 2, 100, 100]
