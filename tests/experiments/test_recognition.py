import json
from pathlib import Path

import numpy as np
import pytest
from irseg.experiments.recognition import random_lexicon
from irseg.experiments.reporting.significance import bootstrap_interval, paired_test
from PIL import Image, ImageDraw
from scipy.stats import bootstrap
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from irseg.segmentation.baselines.thresholds import Otsu
from irseg.synthesis.fonts import built_in_fonts, load_font


@pytest.fixture
def word_folder(tmp_path, picture, easy_words):
    """One word that can be read, one that is blank, and one in Hangul."""
    (tmp_path / "words/images").mkdir(parents=True)
    for name, image in (("a", picture), ("b", Image.new("L", (90, 30))), ("c", picture)):
        image.save(tmp_path / f"words/images/{name}.png")
    table = f"image\ttext\na.png\t{easy_words[0].text}\nb.png\t=A1\nc.png\t간판\n"
    (tmp_path / "words/labels.tsv").write_text(table, encoding="utf-8")
    return "experiment=recognition", "data=folder", "data.root=words"


def test_counts_words_and_shows_the_misread(irseg_command, word_folder, records):
    assert irseg_command("run", *word_folder)[0] == 0
    ((folder, record),) = records().items()
    expected = {"words": 2, "skipped_words": 1, "accuracy_full": 50, "accuracy_50": 50, "accuracy_none": 50}
    assert expected.items() <= record["metrics"].items()
    assert json.loads((folder / "items.jsonl").read_text().splitlines()[1])["text"] == "=A1"
    assert "misread/lexicon_full" in EventAccumulator(str(folder)).Reload().Tags()["images"]


def test_words_with_signs_count_for_the_exact_figures_though_the_filter_drops_them(irseg_command, records):
    Path("svt/img").mkdir(parents=True)
    photo, boxes = Image.new("L", (400, 240), 220), ""
    for row, (shown, label) in enumerate([("Garden", "Garden"), ("-6.5", "-6.5"), ("HOTEL", "Hotel")]):
        ImageDraw.Draw(photo).text((20, 80 * row + 10), shown, 20, load_font(built_in_fonts()[1], 48))
        place = f'x="10" y="{80 * row + 5}" width="{36 * len(shown) + 20}" height="66"'
        boxes += f"<taggedRectangle {place}><tag>{label}</tag></taggedRectangle>"
    photo.save("svt/img/a.png")
    image = f"<imageName>img/a.png</imageName><taggedRectangles>{boxes}</taggedRectangles>"
    Path("svt/train.xml").write_text(f"<tagset><image>{image}</image></tagset>")
    assert irseg_command("run", "experiment=recognition", "data=svt", "data.root=svt")[0] == 0
    (metrics,) = (record["metrics"] for record in records().values())
    expected = {"words": 2, "accuracy_none": 100, "exact_words": 3, "accuracy_exact": 200 / 3, "edit_distance": 0.8 / 3}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)


def test_only_a_reader_of_pictures_reads_unsegmented_words(irseg_command, word_folder):
    status, _, errors = irseg_command("run", *word_folder, "experiment.unsegmented=true")
    assert (status, "sees only masks" in errors) == (1, True)


def test_masks_are_reused_across_readers_but_not_after_a_change(irseg_command, word_folder, picture, monkeypatch):
    seen, score = [], Otsu.score
    monkeypatch.setattr(Otsu, "score", lambda self, images: seen.append(len(images)) or score(self, images))
    irseg_command("run", "-m", *word_folder, "segmenter=otsu", "reader=ctc,crf")
    assert sum(seen) == 2
    irseg_command("run", *word_folder, "segmenter=otsu", "polarity=dark")
    assert sum(seen) == 4
    picture.rotate(180).save("words/images/b.png")
    irseg_command("run", *word_folder, "segmenter=otsu")
    assert sum(seen) == 5


def test_the_report_has_a_row_for_each_run_the_paired_test_and_the_failures(irseg_command, word_folder):
    irseg_command("run", "-m", *word_folder, "segmenter=otsu,kmeans", "reader=ctc,crf")
    irseg_command("run", "experiment=recognition", "data=svt", "hydra.run.dir=runs/broken")
    status, report, _ = irseg_command("report", "runs")
    rows = [line.split() for line in report.splitlines()]
    assert status == 0
    assert sum("50.00" in row and row[2:4] == ["2", "1"] for row in rows) == 4
    assert ["ctc", "otsu", "kmeans", *["+0", "-0", "p=1"] * 4] in rows
    assert f"failed or unfinished: {Path('runs/broken')}" in report
    assert irseg_command("report", "words")[0] == 1


def test_a_random_lexicon_is_the_truth_and_fifty_others():
    full = [f"w{number}" for number in range(60)]
    for seed in range(20):
        keys = random_lexicon("W7", full, 50, np.random.default_rng(seed)).keys_in().sorted
        assert (len(keys), "w7" in keys) == (51, True)


def test_the_interval_is_scipys_bootstrap():
    right = np.arange(400) < 310
    expected = bootstrap((100 * right,), np.mean, method="percentile", random_state=0).confidence_interval
    assert bootstrap_interval(list(right)) == pytest.approx(tuple(expected), abs=0.3)


def test_mcnemars_test_has_its_closed_form():
    first, second = [True] * 7 + [False] + [True] * 30, [False] * 7 + [True] + [True] * 30
    assert paired_test(first, second) == (7, 1, pytest.approx(2 * (1 + 8) / 2**8))
