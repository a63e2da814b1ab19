"""A run is its settings, and also the data, weights, code and device behind them."""

import argparse
import importlib
import json
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from irseg.experiments.runner import fingerprints as module
from irseg.experiments.runner.blocks import Journal
from irseg.experiments.runner.determinism import determinism
from irseg.experiments.runner.fingerprints import fingerprints
from irseg.experiments.runner.mask_cache import MaskCache
from irseg.experiments.training.loop import Trainer
from omegaconf import OmegaConf
from safetensors.torch import load_file

from irseg import InputError

RELEASED = Path(__file__).parents[1] / "released"
QUICK = "run", "segmenter=otsu", "experiment.panels=0", "experiment.traced=0"
SEGMENTER = """
from pathlib import Path
from irseg.segmentation.base import Segmenter

class Mine(Segmenter):
    def score(self, images):
        from my_parts.level import LEVEL
        return images.mean(1, keepdim=True) - LEVEL - float(Path("offset.txt").read_text())
"""


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    """Gives what a new process would find: none of the user's modules loaded."""

    def forget():
        for name in [name for name in sys.modules if name.startswith("my_")]:
            del sys.modules[name]
        importlib.invalidate_caches()

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield forget
    forget()


@pytest.fixture
def words(picture):
    write({"Bob's données (1),a/labels.tsv": "image\ttext\na.png\tone\nb.png\ttwo\n"})
    (images := Path("Bob's données (1),a/images")).mkdir()
    for name in "ab":
        picture.save(images / f"{name}.png")
    return images.parent


def test_a_run_goes_on_only_with_the_same_data(irseg_command, words, picture, monkeypatch, records):
    command, add = (*QUICK, "data=folder", f"data.root={words}", "hydra.run.dir=r"), Journal.add
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "add", lambda *arguments: add(*arguments) or signal_stop())
        assert irseg_command(*command)[0] == 130
    picture.rotate(180).save(words / "images/a.png")
    assert "changed: content of data.root." in irseg_command("run", "--resume", "r")[2]
    picture.save(words / "images/a.png")
    assert irseg_command("run", "--resume", "r", "device=cpu" if not torch.cuda.is_available() else "seed=0")[0] == 0
    write({words / "labels.tsv": "image\ttext\na.png\tone\nb.png\ttoo\n"})
    status, printed, errors = irseg_command(*command)
    assert (status, printed, "content of data.root" in errors) == (1, "", True)
    assert records()[Path("r")]["metrics"]["words"] == 2


def signal_stop():
    raise KeyboardInterrupt


def test_other_code_or_another_device_needs_leave_which_stays_on_record(irseg_command, words, monkeypatch, records):
    command, add = (*QUICK, "data=folder", f"data.root={words}", "device=cpu", "-m", "hydra.sweep.dir=s"), Journal.add
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "add", lambda *arguments: add(*arguments) or signal_stop())
        patch.setattr(module, "_own_code", lambda: "earlier")
        irseg_command(*command)
    (started,) = Path("s").rglob("started.json")
    started.write_text(started.read_text().replace('"ran on": "cpu"', '"ran on": "cuda"'))
    assert "changed: irseg's code, the device (cuda, now cpu)." in irseg_command("run", "--resume", "s")[2]
    assert irseg_command("run", "--resume", "s", "accept_changes=true")[0] == 0
    assert records()[started.parent]["identity"]["ran on"] == "cuda+cpu"


def test_a_run_that_saved_nothing_is_tried_again_with_the_mended_data(irseg_command, words, picture):
    (words / "images/a.png").write_text("broken")
    assert irseg_command(*QUICK, "data=folder", f"data.root={words}", "hydra.run.dir=r")[0] == 1
    picture.save(words / "images/a.png")
    assert irseg_command("run", "--resume", "r")[0] == 0


def test_a_run_of_an_earlier_release_is_not_continued_or_touched(irseg_command):
    shutil.copytree(RELEASED / "run-1", "old")
    assert "irseg 0.2 or earlier" in irseg_command("run", "--resume", "old")[2]
    assert all(Path("old", path.name).read_bytes() == path.read_bytes() for path in (RELEASED / "run-1").iterdir())


def test_every_path_in_the_settings_counts_by_its_content():
    write({"a/x/1.txt": "1", "b/2.txt": "2", "w.bin": "3", "paper/draft.tex": "4"})
    config = {"experiment": {"sets": [{"root": "a"}, {"root": "b"}], "weights": "w.bin", "mode": "paper"}}

    def changed_by(files):
        before = fingerprints(config)
        write(files)
        return [key for key, value in fingerprints(config).items() if before[key] != value]

    assert changed_by({"a/x/1.txt": "7"}) == ["content of experiment.sets.0.root"]
    assert changed_by({"b/new.txt": ""}) == ["content of experiment.sets.1.root"]
    assert changed_by({"w.bin": "7"}) == ["content of experiment.weights"]
    assert changed_by({"w.bin": "7", "paper/draft.tex": "", "a/.DS_Store": "", "a/run/started.json": ""}) == []


def test_a_large_set_is_read_once_and_a_change_that_keeps_size_and_time_is_seen(monkeypatch):
    write({f"set/{number}": "a" for number in range(300)})
    monkeypatch.setattr(module, "_SETTLED_SECONDS", 0)
    first, read, file_digest = fingerprints({"root": "set"}), [], module._file_digest
    monkeypatch.setattr(module, "_file_digest", lambda path: read.append(path) or file_digest(path))
    assert (fingerprints({"root": "set"}), read) == (first, [])
    next(Path("runs/.cache").iterdir()).write_text("")
    assert fingerprints({"root": "set"}) == first
    stat = Path("set/7").stat()
    write({"set/7": "b"})
    os.utime("set/7", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert fingerprints({"root": "set"}) != first


@pytest.mark.parametrize(
    "statement",
    [
        "import my_parts.deep",
        "def later():\n    from my_parts import deep",
        "from my_parts.near import *",
        "import importlib\ndeep = importlib.import_module('my_parts.' + 'deep')",
    ],
)
def test_a_users_code_counts_with_all_that_it_imports(statement, users_folder):
    write({"my_top.py": f"import numpy, json\n{statement}\nclass Mine: ...", "my_other.py": ""})
    write({"my_parts/__init__.py": "", "my_parts/near.py": "from .deep import X", "my_parts/deep.py": "X = 1"})
    seen = []
    for files in ({}, {"my_other.py": "X = 2"}, {"my_parts/deep.py": "X = 2"}):
        write(files)
        users_folder()
        seen.append(fingerprints({"segmenter": {"_target_": "my_top.Mine"}})["code of segmenter"])
    assert seen[0] == seen[1] != seen[2]


def cached_mask(image, target="my_top.Mine"):
    run = SimpleNamespace(config=OmegaConf.create({"segmenter": {"_target_": target}}), device=torch.device("cpu"))
    (cached,), (fresh,) = (MaskCache(run, folder)([image]) for folder in ("cache", None))
    assert torch.equal(cached, fresh)
    return int(cached.sum())


def test_the_mask_cache_follows_a_users_imports_and_files(users_folder):
    write({"my_top.py": SEGMENTER, "my_parts/level.py": "LEVEL = 0.3", "offset.txt": "0"})
    ramp = torch.linspace(0, 1, 96).expand(3, 48, 96)
    areas = [cached_mask(ramp)]
    write({"my_parts/level.py": "LEVEL = 0.4"})
    assert cached_mask(ramp) == areas[0]  # This process still runs the old code.
    users_folder()
    areas.append(cached_mask(ramp))
    write({"offset.txt": "0.05"})
    assert len({*areas, cached_mask(ramp)}) == 3


def test_a_damaged_cache_file_is_made_anew(easy_words):
    otsu = easy_words[0].image, "irseg.segmentation.baselines.thresholds.Otsu"
    cached_mask(*otsu)
    (path,) = Path("cache").iterdir()
    whole = path.read_bytes()
    for damaged in (b"", whole[:-30], whole[:300] + b"\0" * 9 + whole[309:]):
        path.write_bytes(damaged)
        cached_mask(*otsu)
        assert path.read_bytes() == whole


def test_a_setting_that_the_experiment_ignores_fails_before_the_work(irseg_command, monkeypatch):
    monkeypatch.setattr(Journal, "add", lambda *_: pytest.fail("the work began"))
    status, _, errors = irseg_command(*QUICK, "reader=crf", "data_folder=x", "+tag=a", "hydra.run.dir=runs/${tag}")
    assert (status, errors.strip().endswith("not used here: reader=crf data_folder=x")) == (1, True)


def test_training_refuses_data_and_weights_that_it_would_ignore(irseg_command, monkeypatch):
    monkeypatch.setattr(Trainer, "_checkpoint", lambda *_: pytest.fail("a round was trained"))
    for setting, message in (("data=folder", "not used here: data=folder"), ("segmenter.prior.weights=w", ".start")):
        status, _, errors = irseg_command(*TRAINING, setting)
        assert (status, errors.strip().endswith(message)) == (1, True)


def test_a_sweep_over_experiments_needs_one_job_that_uses_a_setting(irseg_command, words):
    sweep = "run", "-m", "experiment=segmentation,recognition", "segmenter=otsu", "experiment.panels=0", "data=folder"
    status, _, errors = irseg_command(*sweep, f"data.root={words}", "reader=crf", "replacer=flat")
    assert (status, errors.strip().endswith("used by no job of the sweep: replacer")) == (1, True)


def test_run_starts_where_argparse_checks_help_texts(irseg_command, monkeypatch):
    """As that of Python 3.14 does."""
    parser, add = argparse.ArgumentParser, argparse.ArgumentParser.add_argument
    monkeypatch.setattr(parser, "_check_help", lambda _, action: "%" in (action.help or ""), raising=False)
    monkeypatch.setattr(parser, "add_argument", lambda self, *a, **k: self._check_help(add(self, *a, **k)))
    assert "deterministic: false" in irseg_command("run", "--cfg", "job")[1]


def test_determinism_holds_for_the_run_alone_and_names_a_kernel_that_lacks_it():
    with pytest.raises(InputError, match="no deterministic put_"), determinism(True):
        torch.zeros(2).put_(torch.tensor([0]), torch.ones(1))
    assert not torch.are_deterministic_algorithms_enabled()


TRAINING = "run", "experiment=train_prior", "experiment.examples.fonts=null", "experiment.examples.word_list=null"
TRAINING += tuple(f"experiment.trainer.{text}" for text in ("rounds=2", "examples=8", "passes=1", "batch_size=4"))


def test_a_deterministic_training_on_cuda_resumes_to_the_same_weights(irseg_command, gpu, monkeypatch):
    command, checkpoint = (*TRAINING, "device=cuda", "deterministic=true"), Trainer._checkpoint
    status, _, errors = irseg_command(*command, "hydra.run.dir=whole")
    assert status == 0, errors
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_checkpoint", staticmethod(lambda *state: checkpoint(*state) or signal_stop()))
        assert irseg_command(*command, "hydra.run.dir=killed")[0] == 130
    assert irseg_command("run", "--resume", "killed")[0] == 0
    torch.testing.assert_close(*(load_file(f"{run}/prior.safetensors") for run in ("whole", "killed")), rtol=0, atol=0)
    assert json.loads(Path("killed/metrics.json").read_text())["identity"]["ran on"] == torch.cuda.get_device_name(gpu)
