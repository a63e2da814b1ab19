"""The folders of sweeps, and the command that resumes a run or a sweep."""

import itertools
import re
import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, cast

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from irseg.errors import InputError, require
from irseg.settings import Config
from irseg.settings.composing import Loader
from irseg.settings.overrides import literal

from ..reporting.records import RUN, SWEEP, is_incidental, key_of, read_record, write_record
from ..reporting.report import print_report
from . import provenance


def _launch_name() -> str:
    """The random part keeps two launches in one second apart."""
    return f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{uuid.uuid4().hex[:6]}"


def _job_folder(number: int, overrides: Sequence[str]) -> str:
    """A sweep job's number and overrides, as one portable file name. Paths are left out."""
    shown = [text for text in overrides if not re.search(r"^(experiment|sweep|data_folder)=|[/\\]", text)]
    shown = [text for text in shown if not is_incidental(text)]
    return re.sub(r"[^A-Za-z0-9.,=+-]", "_", ",".join([str(number), *shown]))[:200]


OmegaConf.register_new_resolver("launch", _launch_name, use_cache=True, replace=True)
OmegaConf.register_new_resolver("job_folder", _job_folder, replace=True)


class Refusal(BaseException):
    """Hydra turns an `Exception` in a callback into a warning, and goes on."""


class Sweep(Callback):
    """Writes a sweep's plan, by which a report knows of the jobs that never started and a changed sweep is refused."""

    _folder: ClassVar[Path | None] = None

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        folder, jobs = Path(config.hydra.sweep.dir), _jobs(config)
        try:
            if (folder / "sweep.json").exists():
                require(read_record(folder / "sweep.json", SWEEP)["jobs"] == jobs, f"{folder} holds another sweep")
            else:
                folder.mkdir(parents=True, exist_ok=True)
                write_record(folder / "sweep.json", SWEEP, provenance.launch(config.hydra) | {"jobs": jobs})
        except (InputError, OSError) as error:
            raise Refusal(str(error)) from error
        Sweep._folder = folder

    @classmethod
    def report(cls) -> None:
        """Print the report of the sweep that has just ended, if one has."""
        folder, cls._folder = cls._folder, None
        if folder is not None and any(folder.rglob("started.json")):
            print_report(folder)
            print(f"The sweep is in {folder}")
            if len(finished := list(folder.rglob("metrics.json"))) == len(
                read_record(folder / "sweep.json", SWEEP)["jobs"]
            ):
                unused = set.intersection(*(set(read_record(path, RUN).get("unused", ())) for path in finished))
                require(not unused, f"given, but used by no job of the sweep: {' '.join(sorted(unused))}")


class _SharedConfig(Config):
    """That of a job in a sweep over experiments or data. Another job may use what this one does not."""

    def require_used(self) -> None:
        pass


def job_config(tree: DictConfig, hydra: Any) -> Config:
    """A job's config, which knows the overrides that it came from."""
    typed: Any = OmegaConf.to_container(hydra.overrides)
    given = cast(Loader, GlobalHydra.instance().config_loader()).given(typed["task"] + typed["hydra"])
    jobs = (
        read_record(Path(hydra.runtime.cwd, hydra.sweep.dir, "sweep.json"), SWEEP)["jobs"]
        if hydra.mode == RunMode.MULTIRUN
        else []
    )
    swept = {key_of(text) for job in jobs for text in job if text not in jobs[0]}
    is_mixed = any(re.fullmatch(r"data|validation|experiment(\..*)?", key) for key in swept)
    return (_SharedConfig if is_mixed else Config)(tree, given)


def _jobs(config: DictConfig) -> list[list[str]]:
    """Each job's overrides, in the order in which Hydra's sweeper numbers them."""
    named = [f"{key}={value}" for key, value in (config.hydra.sweeper.get("params") or {}).items()]
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    choices = {}
    for override in parser.parse_overrides([*named, *provenance.launch(config.hydra)["overrides"]]):
        is_swept = override.is_sweep_override()
        values = override.sweep_string_iterator() if is_swept else [override.get_value_element_as_str()]
        choices[override.get_key_element()] = [f"{override.get_key_element()}={value}" for value in values]
    return [[text for text in job if not is_incidental(text)] for job in itertools.product(*choices.values())]


def resumption(folder: Path, arguments: Sequence[str]) -> tuple[Path, list[str]]:
    """The working folder and the arguments that go on with a run or sweep. `arguments` may choose another launcher."""
    is_sweep = (folder / "sweep.json").exists()
    require(is_sweep or (folder / "started.json").exists(), f"{folder}: not the folder of a run or a sweep")
    record = read_record(folder / "sweep.json", SWEEP) if is_sweep else read_record(folder / "started.json", RUN)
    place = str(folder.resolve())
    own = record.get("hydra", [])
    if "hydra/launcher" in map(key_of, arguments):
        own = [text for text in own if not re.match(r"hydra[./]launcher", key_of(text))]
    flags = [f"--config-dir={record['config_dir']}"] if record.get("config_dir") else []
    mode, key = ("MULTIRUN", "sweep") if is_sweep else ("RUN", "run")
    arguments = [*arguments, f"hydra.mode={mode}", f"hydra.{key}.dir={literal(place)}"]
    working = Path(record.get("working_folder", "."))
    return working if working.is_dir() else Path(), [*flags, *record["overrides"], *own, *arguments]
