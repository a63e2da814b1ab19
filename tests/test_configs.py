import json
import re
from importlib.resources import files
from pathlib import Path

import pytest

from irseg import settings


def options(group):
    return sorted(
        path.name.removesuffix(".yaml") for path in (files("irseg.configs") / group).iterdir() if path.is_file()
    )


@pytest.mark.parametrize("ablation", options("ablation"))
def test_an_ablation_changes_only_settings_that_exist(ablation):
    full, changed = (
        settings.compose("run", ["experiment=segmentation", f"ablation={name}"]) for name in ("full", ablation)
    )
    assert ((changed.segmenter, changed.photo) == (full.segmenter, full.photo)) == (ablation == "full")
    assert settings.build(changed.segmenter).height == full.segmenter.height


@pytest.mark.parametrize("name", options("validation"))
def test_a_validation_set_brings_its_experiment_and_is_no_test_set(name):
    config = settings.compose("run", [f"validation={name}", "data_folder=somewhere"])
    assert config.data.root.startswith("somewhere")
    assert config.data.get("split") != "test"
    assert callable(settings.build(config.experiment, _partial_=True))


def test_the_help_names_every_choice(irseg_command, capsys):
    with pytest.raises(SystemExit):
        irseg_command("run", "--help")
    text = capsys.readouterr().out
    assert [
        name
        for group in ("experiment", "data", "segmenter", "reader", "detector", "eraser", "replacer")
        for name in options(group)
        if name not in text
    ] == []


def test_the_results_give_the_command_of_every_named_sweep():
    results = (Path(__file__).parents[1] / "docs/results.md").read_text("utf-8")
    assert sorted(set(re.findall(r"^irseg run sweep=(\w+)", results, re.MULTILINE))) == options("sweep")


def test_the_speed_experiment_sets_a_job_beside_its_peer(irseg_command):
    chosen = "experiment.parts=[segment,masks,solver,tensors,gradient]", "experiment.sizes=[many]", "experiment.many=3"
    arguments = "experiment=speed", "data.count=2", "experiment.large_lexicon=9", "segmenter=otsu", "hydra.run.dir=run"
    assert irseg_command("run", *arguments, *chosen)[0] == 0
    metrics = json.loads(Path("run/metrics.json").read_text())["metrics"]
    for interface in ("python", "command"):
        ours, peers = (metrics[f"{interface}/segment, many, grabcut/{side}ms_each"] for side in ("", "peer_"))
        assert metrics[f"{interface}/segment, many, grabcut/speed_of_peer"] == pytest.approx(peers / ours)
    # Only our command loads torch, so a peak that was inherited from this process would show here.
    ours, peers = (metrics[f"command/segment, many, grabcut/{side}megabytes"] for side in ("", "peer_"))
    assert 10 < peers < ours
    assert {"masks/full lexicon/ms_each", "solver/lighting fit/speed_of_peer"} < metrics.keys()
    assert {"tensors/layout=auto/words_a_second", "gradient/1 of 160 × 48/time_ratio"} < metrics.keys()


def test_the_ablation_sweep_runs_over_the_validation_sets(irseg_command, picture, tmp_path):
    (tmp_path / "sets/kaist-words/images").mkdir(parents=True)
    picture.save("sets/kaist-words/images/a.png")
    (tmp_path / "sets/kaist-words/labels.tsv").write_text("image\ttext\na.png\tword")
    status, report, _ = irseg_command("run", "-m", "validation=glob(k*)", "ablation=full,no_prior", "data_folder=sets")
    assert status == 0
    assert [line.split()[1] for line in report.splitlines() if line.split()[:1] == ["joint"]] == ["full", "no_prior"]
