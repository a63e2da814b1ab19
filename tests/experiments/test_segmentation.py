import json
from statistics import fmean

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import irseg
from irseg.segmentation.metrics import overlap
from irseg.synthesis.words import SyntheticWords


def test_a_run_stores_metrics_items_and_events(irseg_command, records):
    assert irseg_command("run", "experiment=segmentation", "segmenter=paper", "data.count=4")[0] == 0
    ((folder, record),) = records().items()
    scores = [100 * overlap(irseg.segment(w.image, "paper").mask, w.mask)[0] for w in SyntheticWords(count=4)]
    items = [json.loads(line) for line in (folder / "items.jsonl").read_text().splitlines()]
    assert [item["f"] for item in items] == pytest.approx(scores, abs=0.5)
    assert record["metrics"]["f"] == pytest.approx(fmean(scores), abs=0.5)
    assert {"iou", "psnr", "sigma_error", "light_position_error"} < record["metrics"].keys()

    events = EventAccumulator(str(folder)).Reload()
    assert set(events.Tags()["images"]) == {
        "panels/first",
        "panels/worst",
        "f/against_true_sigma",
        "f/against_true_highlight",
    }
    errors = [event.value for event in events.Scalars("error/per_iteration")]
    assert errors[-1] < errors[0]
    assert [event.step for event in events.Scalars("error/per_tenth_of_sigma")][:3] == [0, 10, 20]
    assert events.Scalars("metrics/f")[0].value == pytest.approx(record["metrics"]["f"])
    settings = events.PluginTagToContent("hparams")["_hparams_/session_start_info"]
    assert (b"segmenter.height" in settings, b"data.seed" in settings) == (True, False)


def test_a_sweep_takes_its_flag_anywhere_and_names_folders_by_overrides(irseg_command, records):
    assert irseg_command("run", "experiment=segmentation", "-m", "segmenter=otsu,kmeans", "data.count=2")[0] == 0
    assert [folder.name for folder in records()] == ["0,segmenter=otsu,data.count=2", "1,segmenter=kmeans,data.count=2"]
    assert len({folder.parent for folder in records()}) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["experiment=segmentatoin"], "no such choice"),
        (["experiment=segmentation", "data=icdar2003"], "Download"),
        (["experiment=segmentation", "data.cuont=3"], "no such setting: data.cuont"),
        (["experiment=segmentation", "experiment.panels=many"], "panels must be int"),
        (["experiment=segmentation", "segmenter=otsu,mrf"], "-m"),
        (["experiment=segmentation", "seed=first"], "seed"),
        (["-m", "experiment=segmentation", "data=svt"], "Download"),
    ],
)
def test_a_bad_run_names_the_cause(irseg_command, records, arguments, message):
    status, _, errors = irseg_command("run", *arguments)
    assert (status, records()) == (1, {})
    assert message in errors.splitlines()[-1]
    assert "Traceback" not in errors


@pytest.mark.parametrize("hold_colors", [True, False])
def test_our_solver_ends_where_scipys_does(irseg_command, records, hold_colors):
    setting = f"segmenter.lighting.hold_colors={hold_colors}"
    assert irseg_command("run", "experiment=solver", "segmenter=paper", "data.count=9", setting)[0] == 0
    (record,) = records().values()
    assert record["metrics"]["percent_no_worse_than_scipy_plus_1_percent"] > 75
