import csv
import json
import shutil
from pathlib import Path
from statistics import fmean, stdev
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from irseg.experiments.runner.blocks import Journal, blocks_of_shard

SWEEP = "run", "-m", "experiment=recognition", "data.count=3", "experiment.panels=0", "experiment.mask_cache=null"
SWEEP += "segmenter=otsu,joint", "seed=0,1"


def table(irseg_command, folder, name="recognition.csv"):
    with mock.patch("irseg.experiments.reporting.plots.plot", return_value={}):
        assert irseg_command("report", folder)[0] == 0
    return (Path(folder) / "irseg-report" / name).read_text("utf-8")


@pytest.fixture(autouse=True)
def without_tensorboards_figures(monkeypatch):
    monkeypatch.setattr("torch.utils.tensorboard.SummaryWriter.add_figure", lambda *_, **__: None)


@pytest.fixture
def kill_after(monkeypatch):
    """Interrupts once, after some blocks. Returns the blocks that have been computed."""
    add, computed = Journal.add, []

    def arrange(blocks):
        def add_then_die(journal, items):
            add(journal, items)
            computed.append(items)
            if len(computed) == blocks:
                with journal.path.open("a") as file:
                    file.write('[{"name": "cut o')
                raise KeyboardInterrupt

        monkeypatch.setattr(Journal, "add", add_then_die)
        return computed

    return arrange


@given(st.integers(1, 20_000), st.integers(1, 16))
def test_shards_divide_the_blocks_of_the_whole(count, shards):
    shards = min(shards, count)
    whole, parts = blocks_of_shard(count, 0, 1), [blocks_of_shard(count, shard, shards) for shard in range(shards)]
    assert [index for block in whole for index in block] == list(range(count))
    assert ([block for part in parts for block in part], all(parts)) == (whole, True)


def test_shards_launchers_and_a_resumed_sweep_give_the_serial_table(irseg_command, kill_after, monkeypatch):
    irseg_command(*SWEEP, "hydra.sweep.dir=serial")
    expected = table(irseg_command, "serial")
    irseg_command(*SWEEP, "shards=2", "shard=range(2)", "hydra.sweep.dir=shards")
    irseg_command(*SWEEP, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "hydra.sweep.dir=joblib")
    computed = kill_after(4)
    status, report, _ = irseg_command(*SWEEP, "hydra.sweep.dir=killed")
    assert (status, report.count("failed or unfinished"), "job 3 has not started" in report) == (130, 3, True)
    assert "holds another sweep" in irseg_command(*SWEEP[:-1], "seed=0,2", "hydra.sweep.dir=killed")[2]
    assert irseg_command("run", "--resume", "killed")[0] == 0
    assert len(computed) == 4 * 3
    assert [table(irseg_command, name) for name in ("shards", "joblib", "killed")] == [expected] * 3


def test_submitit_runs_the_shards_of_a_users_own_segmenter(irseg_command):
    Path("mine/segmenter").mkdir(parents=True)
    Path("mine/segmenter/mine.yaml").write_text("_target_: my_otsu.Otsu\nheight: 64")
    Path("mine/my_otsu.py").write_text("from irseg.segmentation.baselines.thresholds import Otsu")
    common = "run", "data.count=4", "experiment.panels=0", "segmenter=mine", "--config-dir", "mine"
    irseg_command(*common, "hydra.run.dir=whole")
    irseg_command(*common, "shards=2", "shard=0", "hydra.run.dir=parts/here")
    irseg_command(*common, "-m", "shards=2", "shard=1", "hydra/launcher=submitit_local", "hydra.sweep.dir=parts/there")
    assert table(irseg_command, "parts", "segmentation.csv") == table(irseg_command, "whole", "segmentation.csv")


def test_a_run_resumes_from_anywhere_but_not_with_a_change(irseg_command, kill_after, records, monkeypatch):
    arguments = "run", "segmenter=otsu", "data.count=4", "experiment.panels=0"
    irseg_command(*arguments, "hydra.run.dir=whole")
    computed = kill_after(2)
    assert irseg_command(*arguments, "hydra.run.dir='a (1),b'")[0] == 130
    for change, named in (("data.noise=0.1", "data.noise"), ("segmenter=kmeans", "segmenter")):
        assert irseg_command("run", "--resume", "a (1),b", change)[2].strip().endswith(f"with another {named}")
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir("whole")
        assert [irseg_command("run", "--resume", "../a (1),b")[0] for _ in range(2)] == [0, 0]
    resumed, whole = records().values()
    assert (len(computed), resumed["metrics"]) == (4, whole["metrics"])
    assert {"commit", "device", "device_name", "versions", "config"} < resumed.keys()


def test_the_report_averages_seeds_and_lists_what_is_missing(irseg_command, records):
    common = "run", "-m", "segmenter=otsu", "data.count=2", "experiment.panels=0", "experiment.traced=0"
    status, report, _ = irseg_command(*common, "data.noise=0,-1,0.1", "seed=0,1,2", "hydra.sweep.dir=s")
    assert (status, report.count("noise and seed cannot be negative")) == (1, 3)
    rows = list(csv.DictReader(table(irseg_command, "s", "segmentation.csv").splitlines()))
    scores = [record["metrics"]["f"] for record in records().values() if record["config"]["data"]["noise"] == 0]
    assert [(row["data.noise"], row["seeds"]) for row in rows] == [("0", "3"), ("0.1", "3")]
    assert [float(rows[0]["f"]), float(rows[0]["f_sd"])] == pytest.approx([fmean(scores), stdev(scores)])
    assert rf"{fmean(scores):.2f} $\pm$ {stdev(scores):.2f}" in Path("s/irseg-report/segmentation.tex").read_text()
    assert Path("s/irseg-report/unfinished.md").read_text().count("cannot be negative") == 3

    irseg_command(*common, "shards=2", "shard=0,1", "hydra.sweep.dir=both/first")
    shutil.copytree("both/first", "both/second")
    next(Path("both/first").glob("1,*/metrics.json")).unlink()
    with mock.patch("irseg.experiments.reporting.plots.plot", return_value={}):
        report = irseg_command("report", "both")[1]
    assert ["otsu", "2"] in [line.split()[:2] for line in report.splitlines()]
    assert "first/0," in next(line for line in report.splitlines() if "have not finished: 1" in line)


def test_users_text_stays_text_in_every_export(irseg_command):
    irseg_command("run", "segmenter=otsu", "data.count=1", "experiment.panels=0", "hydra.run.dir=runs/0")
    record = json.loads(Path("runs/0/metrics.json").read_text())
    for number, text in enumerate(["=A1", "007", r"$\x_%|<b>"]):
        shutil.copytree("runs/0", f"runs/{number}", dirs_exist_ok=True) if number else None
        record["config"]["note"] = text
        Path(f"runs/{number}/metrics.json").write_text(json.dumps(record))
    cells = [line.split(",")[1] for line in table(irseg_command, "runs", "segmentation.csv").splitlines()[1:]]
    assert cells == ['"\'=A1"', '"007"', r'"$\x_%|<b>"']
    assert r"\$\\x\_%\|\<b\>" in Path("runs/irseg-report/segmentation.md").read_text()
    assert r"\$\textbackslash{}x\_\%\textbar{}" in Path("runs/irseg-report/segmentation.tex").read_text()


def test_a_later_version_is_named_and_the_other_runs_are_reported(irseg_command):
    shutil.copytree(Path(__file__).parents[1] / "released/run-1", "runs/old")
    shutil.copytree("runs/old", "runs/new")
    Path("runs/new/metrics.json").write_text('{"format": "irseg-run", "version": 99}')
    status, report, _ = irseg_command("report", "runs")
    assert (status, "otsu" in report, "upgrade irseg to read version 99" in report) == (0, True, True)
    plots = [Path(f"runs/irseg-report/recognition.{kind}").read_bytes()[:4] for kind in ("png", "pdf")]
    assert plots == [b"\x89PNG", b"%PDF"]


def test_interpolations_are_kept_as_they_were_typed(irseg_command, kill_after, records):
    kill_after(1)
    typed = "data.count=${seed}", "hydra.sweep.subdir=${hydra.job.num}", "hydra.sweep.dir=s"
    irseg_command("run", "-m", "segmenter=otsu", "experiment.panels=0", "seed=1,2", *typed)
    assert irseg_command("run", "--resume", "s")[0] == 0
    assert sorted(path.parent.name for path in Path("s").rglob("started.json")) == ["0", "1"]
    assert [record["metrics"]["words"] for record in records().values()] == [1, 2]
