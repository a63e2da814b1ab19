import subprocess
import sys
from pathlib import Path

import hydra
import pytest
import torch
from omegaconf import OmegaConf

from irseg import InputError, settings
from irseg.settings import devices
from irseg.settings.overrides import as_typed

ODD_NAMES = ["données", "Bob's", "data (1)", "a,b", "간판", "1.10", "true", "[old]", "#1 & 2", "a=b", "${x}", "sort(1)"]


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_path_works_as_typed(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(name).touch()
    typed = f"reader.weights={name}"
    assert settings.compose("read", [typed]).reader.weights == name
    assert as_typed(as_typed(typed, can_sweep=True), can_sweep=True) == as_typed(typed)


def test_hydras_own_grammar_keeps_its_meaning():
    for text in ("seed=0,1", "shard=range(0,4)", "data.sigma=[0,1],[2,3]", "a.root='a,b',c", r"a.root=a\,b", "~a.b"):
        assert as_typed(text, can_sweep=True) == text
    config = settings.compose("replace", ["replacer.font_folders=[a, é]", "segmenter.prior.weights=${seed}/é"])
    assert (config.replacer.font_folders, config.segmenter.prior.weights) == (["a", "é"], "0/é")
    assert settings.compose("read", ["reader.weights=null"]).reader.weights is None


def test_a_comma_in_a_sweep_is_refused_only_where_both_readings_exist(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert as_typed("data.root=é,b (1)", can_sweep=True) == "data.root='é','b (1)'"
    for name in ("a", "b", "a,b"):
        Path(name).mkdir()
    with pytest.raises(InputError, match=r"ambiguous.*data.root='a,b'.*data.root='a','b'"):
        as_typed("data.root=a,b", can_sweep=True)


@pytest.mark.parametrize(
    ("overrides", "read", "unused"),
    [
        (["reader.weights=x", "polarity=dark", "seed=1"], ["detector"], ["reader.weights=x", "polarity=dark"]),
        (["reader=crf", "polarity=dark"], ["reader", "segmenter"], []),
        (["segmenter.polarity=light", "polarity=dark"], ["segmenter"], ["polarity=dark"]),
        (["+tag=1", "~segmenter.prior"], ["data"], ["+tag=1", "~segmenter.prior"]),
        (["ablation=no_bias", "data_folder=x"], ["experiment"], ["ablation=no_bias", "data_folder=x"]),
        (["ablation=no_bias", "validation=svt_train", "data_folder=x"], ["segmenter", "data"], []),
        (["+reader@replacer.reader=crf"], ["replacer"], []),
    ],
)
def test_an_override_that_nothing_reads_is_unused(overrides, read, unused):
    config = settings.compose("run", overrides)
    for group in read:
        config[group]
    assert config.unused() == unused


@pytest.mark.parametrize("overrides", [[], ["segmenter=kmeans_flattened", "replacer=flat", "+segmenter.x=[1]"]])
def test_composing_gives_what_hydra_gives_each_time(overrides):
    with hydra.initialize_config_module(settings.CONFIG_MODULE, version_base="1.3"):
        expected = OmegaConf.to_container(hydra.compose("replace", overrides))
    settings.compose("replace", overrides).segmenter.height = 9
    settings.compose("replace", [*overrides, "segmenter.height=10"])
    assert OmegaConf.to_container(settings.compose("replace", [*overrides, "seed=0"]).tree) == expected


CALLER = """
import sys, threading, warnings
from concurrent.futures import ThreadPoolExecutor
from irseg import settings
import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobRuntime
from omegaconf import OmegaConf

def first_call(seed):
    gate.wait()
    return settings.compose("detect", [f"seed={seed}"]).seed

sys.setswitchinterval(1e-4)
gate, before = threading.Barrier(4), (list(warnings.filters), warnings.showwarning, hydra.version.getbase())
assert list(ThreadPoolExecutor(4).map(first_call, range(4))) == [0, 1, 2, 3]
assert (warnings.filters, warnings.showwarning, hydra.version.getbase()) == before
assert not GlobalHydra.instance().is_initialized() and not OmegaConf.has_resolver("now")

@hydra.main(version_base="1.2")
def theirs(config):
    OmegaConf.register_new_resolver("now", lambda _: "theirs", replace=True)
    def state():
        now = OmegaConf.create({"a": "${now:x}"}).a
        return JobRuntime().get("name"), HydraConfig.get(), GlobalHydra().hydra, hydra.version.getbase(), now
    before = state()
    settings.compose("read", [f"seed={config.n}"])
    assert state() == before
    print(HydraConfig.get().job.name)

if sys.version_info < (3, 14):  # Hydra's own entry point fails there.
    theirs()
"""


def test_threads_and_a_callers_hydra_application_are_left_alone(tmp_path):
    (tmp_path / "mine.py").write_text(CALLER)
    command = [sys.executable, "mine.py", "-m", "+n=5,6"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.split().count("mine") == (2 if sys.version_info < (3, 14) else 0)


@pytest.mark.parametrize(("working", "chosen"), [((), "cpu"), (("cuda:1",), "cuda:1"), (("cuda", "cuda:1"), "cuda")])
def test_auto_takes_no_gpu_that_torch_has_no_kernels_for(monkeypatch, recwarn, request, working, chosen):
    def ones(*size, device):
        if device not in working:
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
        return torch.tensor([1])

    for cached in (devices._automatic, devices._has_kernels):
        cached.cache_clear()
        request.addfinalizer(cached.cache_clear)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch, "ones", ones)
    assert settings.pick_device("auto") == torch.device(chosen)
    assert any("no kernels" in str(warning.message) for warning in recwarn) == (chosen == "cpu")
    with pytest.raises(InputError, match="no kernels"):
        settings.pick_device("cuda:0")
