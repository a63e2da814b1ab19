import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from PIL import Image

from irseg import settings
from irseg.weights import shipped

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
# These take minutes or need real data, so their jobs are only composed and built. Other tests run each in small.
HEAVY = re.compile(r"DATA|launcher|^run sweep=\w+$|experiment=(train|finetune|gets|speed|solver)")
# The widest sweeps are narrowed. `synthetic` still has every segmenter.
NARROWED = dict.fromkeys(("table_1", "segmenters", "segmenters_validation"), "segmenter=otsu") | {
    "ablation": "ablation=full",
    "detection": "experiment.read=true",
    "erasing": "eraser=telea",
    "erasing_pairs": "eraser.painter=telea",
    "photos": "ablation=full",
    "paper_ablation": "segmenter.preprocess.sigma=2",
}


@every_page
def test_the_examples_and_commands_run(page, irseg_command, picture, sign, monkeypatch):
    # Matplotlib would take a third of the time. The figures have tests of their own.
    monkeypatch.setattr("torch.utils.tensorboard.SummaryWriter.add_figure", lambda *_, **__: None)
    monkeypatch.setattr("irseg.experiments.reporting.plots.plot", lambda table: {})
    Path("words").mkdir()
    for name in ("word.png", "words/a.png"):
        picture.save(name)
    Image.fromarray(sign[0]).save("photo.png", compress_level=0)
    Path("weights").mkdir()
    shutil.copy(shipped("prior"), "weights")
    Path("names.txt").write_text("north\ngate\n")
    for language, code in re.findall(r"```(\w*)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if file := re.match(r"# (\S+\.(py|yaml))\n", code):
            Path(file[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        elif language == "sh":
            for line in re.findall(r"^irseg (.*)", code.replace("\\\n", ""), re.MULTILINE):
                run_command(line, irseg_command, monkeypatch)


def build_only(config, **_):
    settings.build(config.segmenter)
    return JobReturn(status=JobStatus.COMPLETED)


def run_command(line, irseg_command, monkeypatch):
    arguments = shlex.split(line, comments=True)
    with monkeypatch.context() as patch:
        if arguments[0] == "run" and HEAVY.search(line):
            # The launchers have tests of their own.
            arguments = [argument for argument in arguments if not re.match("hydra[./]launcher", argument)]
            arguments += [override for name, override in NARROWED.items() if f"sweep={name}" in arguments]
            Plugins.instance()  # The first call loads the launcher's module anew.
            for caller in ("hydra", "core_plugins.basic_launcher"):
                patch.setattr(importlib.import_module(f"hydra._internal.{caller}"), "run_job", build_only)
        elif arguments[0] == "run" and not re.search("data=|--resume", line):
            count = 4 if "shards" in line else 2 if "replacement" in line else 1
            arguments += [f"data.count={count}", "experiment.panels=0"]
            arguments += [] if re.search("experiment=(?!segmentation)", line) else ["experiment.traced=0"]
        status, _, errors = irseg_command(*arguments)
    assert status == 0, f"irseg {line}: {errors}"


@every_page
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if heading else [""]
        assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
