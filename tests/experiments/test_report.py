import json
from pathlib import Path

import pytest
from irseg.experiments import recognition
from irseg.experiments.reporting.collation import find_results
from irseg.experiments.reporting.tables import tables

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def add_run(tmp_path):
    """Writes a released run again, with another accuracy, other settings or another identity."""

    def add(name, accuracy=50.0, version=2, identity=None, **settings):
        record = json.loads((RELEASED / f"run-{version}/metrics.json").read_text())
        record["metrics"] = {"accuracy": accuracy, "accuracy_low": 40.0, "accuracy_high": 60.0}
        record["config"] |= settings
        record["identity"] = record.get("identity", {}) | (identity or {})
        (tmp_path / name).mkdir(parents=True)
        for file in ("started.json", "metrics.json"):
            (tmp_path / name / file).write_text(json.dumps(record))
        (tmp_path / name / "items.jsonl").write_bytes((RELEASED / f"run-{version}/items.jsonl").read_bytes())

    return add


def first_table(folder):
    table = next(tables(find_results(folder)[0]))
    return [dict(zip(table.header, row, strict=True)) for row in table.cells()]


def test_a_run_of_version_2_is_reported():
    (row,) = first_table(RELEASED / "run-2")
    assert (row["segmenter"], row["words"], row["accuracy_full"]) == ("otsu", "2", "50.00 [0.0, 100.0]")


@pytest.mark.parametrize("version", [1, 2])
def test_different_runs_of_one_seed_get_a_row_each(add_run, tmp_path, version):
    for number, accuracy in enumerate([88.6, 5.7, 48.3, 48.3]):
        add_run(str(number), accuracy, version)
    rows = [(Path(row["run"]).name, row["accuracy"][:4]) for row in first_table(tmp_path)]
    assert rows == [("0", "88.6"), ("1", "5.70"), ("2", "48.3"), ("3", "48.3")]


@pytest.mark.parametrize("key", ["content of data.root", "code of segmenter", "irseg's code", "libraries", "ran on"])
def test_seeds_with_another_identity_are_not_averaged(add_run, tmp_path, key):
    for seed, (accuracy, value) in enumerate([(10.0, "old"), (20.0, "old"), (90.0, "new")]):
        add_run(str(seed), accuracy, identity={key: value}, seed=seed)
    rows = [(row[key], row["seeds"], row["accuracy"]) for row in first_table(tmp_path)]
    assert rows == [("old", "2", "15.00 ± 7.07"), ("new", "1", "90.00 [40.0, 60.0]")]


def test_seeds_of_another_class_are_not_averaged(add_run, tmp_path):
    for seed, target in enumerate(["mine.A", "mine.B"]):
        add_run(target, seed=seed, segmenter={"_target_": target})
    assert [row["segmenter._target_"] for row in first_table(tmp_path)] == ["mine.A", "mine.B"]


def test_changed_data_shows_between_rows_but_another_path_is_no_news(add_run, tmp_path):
    for name, root, polarity in (("a/0", "x", "dark"), ("a/1", "y", "dark"), ("b", "x", "light")):
        add_run(name, identity={"content of data.root": name}, data={"root": root}, polarity=polarity)
    assert "content of data.root" not in first_table(tmp_path / "a")[0]
    assert {row["content of data.root"] for row in first_table(tmp_path)} == {"a/0", "a/1", "b"}


def test_shards_on_other_data_are_not_merged(add_run, tmp_path):
    for shard in range(2):
        add_run(str(shard), identity={"content of data.root": str(shard)}, shards=2, shard=shard)
    results, problems = find_results(tmp_path)
    assert (results, ["other data" in problem.cause for problem in problems]) == ([], [True, True])


@pytest.mark.parametrize(("second", "shown"), [(50.0, "50.00 [40.0, 60.0]"), (50.004, "50.002 ± 0.003")])
def test_no_deviation_is_printed_as_zero(add_run, tmp_path, second, shown):
    for name, seed, accuracy in (("a", 0, 50.0), ("again", 0, 50.0), ("b", 1, second)):
        add_run(name, accuracy, seed=seed)
    assert first_table(tmp_path) == [{"segmenter": "otsu", "seeds": "2", "accuracy": shown}]


def test_the_paired_test_is_the_experiments_own(add_run, tmp_path, monkeypatch):
    monkeypatch.setattr(recognition, "COMPARISON", "Counting: items")
    monkeypatch.setattr(recognition, "compare", lambda first, second: {"items": f"{len(first)} and {len(second)}"})
    add_run("dark", polarity="dark")
    add_run("light", polarity="light", method={"seed": 0})
    add_run("other task", polarity="auto", data={"count": 3})
    _, paired = tables(find_results(tmp_path)[0])
    assert paired.title == "Counting at seed 0: items"
    assert [row[-3:] for row in paired.cells()] == [["otsu polarity=dark", "otsu polarity=light", "2 and 2"]]
