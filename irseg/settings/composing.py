"""Composes configs from irseg's files, a user's own, and overrides."""

import contextlib
import functools
import os
import pickle
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository, IConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.default_element import ResultDefault
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from hydra.types import RunMode
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from irseg.errors import InputError, require
from irseg.settings.messages import explain
from irseg.settings.overrides import as_typed, top_key
from irseg.settings.usage import Config

CONFIG_MODULE = "irseg.configs"
# Hydra's search for its plugins, and the parser of its overrides, are not safe in threads.
_LOCK = threading.Lock()
_SHIPPED = CONFIG_MODULE, "hydra.conf"
_MOST_KEPT_JOBS = 200
_QUOTES = "'\""
_parsed: dict[str, bytes] = {}
_merged: dict[tuple[Any, ...], bytes] = {}


class _Repository(ConfigRepository):
    """Parses each of irseg's and Hydra's files once. Pickling copies a config several times as fast as `deepcopy`."""

    def load_config(self, config_path: str) -> ConfigResult | None:
        source = self._find_object_source(config_path, ObjectType.CONFIG)
        if source is None or source.path not in _SHIPPED:
            return super().load_config(config_path)
        if config_path not in _parsed:
            _parsed[config_path] = pickle.dumps(super().load_config(config_path))
        return pickle.loads(_parsed[config_path])


class Loader(ConfigLoaderImpl):
    """Hydra's loader, with less repeated work."""

    def __init__(self, config_search_path: ConfigSearchPath) -> None:
        self.config_search_path, self.repository = config_search_path, _Repository(config_search_path)
        self._jobs: dict[tuple[str, ...], DictConfig] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A launcher sends the loader along with each job."""
        return vars(self) | {"_jobs": {}}

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        """Hydra asks for each job twice: to validate the sweep, and to launch it."""
        if (config := self._jobs.pop(tuple(sweep_overrides), None)) is not None:
            OmegaConf.copy_cache(master_config, config)
            return config
        config = super().load_sweep_config(master_config, sweep_overrides)
        if len(self._jobs) < _MOST_KEPT_JOBS:
            self._jobs[tuple(sweep_overrides)] = config
        return config

    def _compose_config_from_defaults_list(self, defaults: list[ResultDefault], repo: IConfigRepository) -> DictConfig:
        """Jobs that differ only in values have the same files to merge."""
        key = tuple((default.config_path, default.package) for default in defaults)
        is_shipped = all(source.path in _SHIPPED for source in repo.get_sources()[:-1])
        if is_shipped and key in _merged:
            return pickle.loads(_merged[key])
        config = super()._compose_config_from_defaults_list(defaults, repo)
        if is_shipped:
            # In a launcher's process Hydra loads its plugins anew, and their old classes cannot be pickled.
            with contextlib.suppress(pickle.PicklingError):
                _merged[key] = pickle.dumps(config)
        return config

    def job_config(self, name: str, overrides: list[str]) -> DictConfig:
        """A config without the `hydra` node, which is half of the work and reads the caller's Hydra application."""
        parsed, files = self._parse_overrides_and_create_caching_repo(name, overrides)
        self.validate_sweep_overrides_legal(parsed, RunMode.RUN, from_shell=False)
        chosen = create_defaults_list(files, name, parsed, prepend_hydra=name == "run", skip_missing=False)
        config = self._compose_config_from_defaults_list(chosen.defaults, files)
        config.pop("hydra", None)
        OmegaConf.set_struct(config, True)
        self._apply_overrides_to_config(chosen.config_overrides, config)
        return config

    def given(self, overrides: Sequence[str]) -> dict[str, set[str]]:
        """The top-level settings that each override changes. A choice such as `ablation=` changes those in its file."""

        def changed(override: str) -> set[str]:
            group, _, name = override.lstrip("+").partition("=")
            is_choice = bool(name) and self.repository.group_exists(group)
            file = self.repository.load_config(f"{group}/{name.strip(_QUOTES)}") if is_choice else None
            if file and file.header["package"]:
                package = file.header["package"].removeprefix("_global_").lstrip(".")
                return {top_key(package)} if package else set(map(str, file.config))
            return set() if is_choice and name == "null" else {top_key(override)}

        return {override: changed(override) - {"hydra"} for override in overrides}


def compose(name: str, overrides: Sequence[str] = (), config_dir: str | os.PathLike[str] | None = None) -> Config:
    """A primary config with Hydra overrides applied. It leaves the caller's own Hydra application as it is.

    Args:
        config_dir: a folder with more choices for the config groups, and the modules that those name.
    """
    # A user's files come from no cache, as the user may be editing them.
    composer = _compose if config_dir is None else _compose.__wrapped__
    with _LOCK:
        callers_version = VersionBase.instance().version_base
        try:
            return pickle.loads(composer(name, tuple(map(as_typed, overrides)), import_from(config_dir)))
        finally:
            # Where none is set, Hydra sets one at its first look.
            VersionBase.instance().version_base = callers_version


@functools.lru_cache(maxsize=64)
def _compose(name: str, overrides: tuple[str, ...], config_dir: Path | None) -> bytes:
    Plugins.instance()  # This registers the kinds of source.
    sources = ConfigSearchPathImpl()
    sources.append("hydra", "pkg://hydra.conf")
    sources.append("main", f"pkg://{CONFIG_MODULE}")
    if config_dir is not None:
        sources.append("command-line", f"file://{config_dir}")
    sources.append("schema", "structured://")
    loader = Loader(sources)
    try:
        config = loader.job_config(name, list(overrides))
        OmegaConf.to_container(config, resolve=True)  # A bad interpolation fails here.
        require(type(config.seed) is int, f"bad setting: seed must be a whole number, not {config.seed!r}")
        return pickle.dumps(Config(config, loader.given(overrides)))
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(explain(error)) from error


def import_from(config_dir: str | os.PathLike[str] | None) -> Path | None:
    """Let `_target_` name the modules in a user's config folder. It comes last, so it hides no installed module."""
    if config_dir is None:
        return None
    folder = Path(config_dir).expanduser().resolve()
    require(folder.is_dir(), f"{config_dir}: no such config folder")
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    return folder
