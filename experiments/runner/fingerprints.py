"""Digests of what a config stands for: the files that it names, and the code that it runs."""

import ast
import contextlib
import functools
import hashlib
import importlib.machinery
import importlib.metadata
import importlib.util
import json
import os
import re
import sys
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import hydra
from omegaconf import OmegaConf

import irseg
from irseg import settings
from irseg.errors import InputError
from irseg.io.files import make_folder, write_atomically
from irseg.settings.overrides import PATH_KEY

from ..reporting.collation import offered
from ..reporting.records import OWN_CODE
from . import provenance

_CACHE = Path("runs/.cache")
# Less than this is read anew each time.
_CACHED_FILES, _CACHED_BYTES = 200, 20_000_000
# A file that changes twice within the clock's tick would keep its stamp.
_SETTLED_SECONDS = 2
_NO_DATA = {"started.json", "sweep.json", "unfinished.csv", "pyvenv.cfg"}
_read_modules: weakref.WeakKeyDictionary[ModuleType, tuple[str, set[str]]] = weakref.WeakKeyDictionary()


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def fingerprints(config: Mapping[str, Any]) -> dict[str, str]:
    """Digests of irseg and its libraries, of each `content of KEY` that is a path, and each `code of KEY` of a user."""
    return {OWN_CODE: _own_code(), "libraries": digest(provenance.versions()), **dict(_behind(config, ""))}


def _behind(node: Any, key: str, is_ours: bool = True) -> Iterator[tuple[str, str]]:
    if isinstance(node, Mapping):
        target = node.get("_target_")
        is_ours = is_ours if target is None else str(target).startswith("irseg.")
        if target is not None and not is_ours:
            yield f"code of {key}", _users_code(target)
        sources = _sources(node) if target and is_ours else None
        if sources is not None:
            yield f"content of {key}.root", _content(sources)
        for name, value in node.items():
            # `data_folder` counts through the settings that refer to it.
            if name not in ("_target_", "data_folder", "mask_cache") and (name != "root" or sources is None):
                yield from _behind(value, f"{key}.{name}".lstrip("."), is_ours)
    elif isinstance(node, list):
        for number, value in enumerate(node):
            yield from _behind(value, f"{key}.{number}", is_ours)
    elif isinstance(node, str) and node and os.path.exists(path := os.path.expanduser(node)):  # noqa: PTH110, PTH111
        # `mode: paper` does not mean the folder of that name.
        is_word = is_ours and node.isidentifier() and not PATH_KEY.search(re.sub(r"\.\d+$", "", key))
        if not is_word:
            yield f"content of {key}", _content([Path(path)])


def _sources(node: Mapping[str, Any]) -> Iterable[Path] | None:
    """What a data set or an experiment really reads, if it tells. Its `root` may hold much else."""
    if node.get("root") is None:
        return None
    if node["_target_"].startswith("irseg.data."):
        return getattr(settings.build(OmegaConf.create(dict(node))), "sources", None)
    sources = offered(node["_target_"], "sources")
    return sources and sources(**node)


def _files(path: Path) -> Iterator[tuple[str, str]]:
    """The name and path of each file below, but for hidden ones and the folders of runs, reports and Python."""
    if path.is_file():
        yield "", str(path)
    seen: set[str] = set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        if (real := os.path.realpath(folder)) in seen or (seen and _NO_DATA.intersection(names)):
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__pycache__")))
        place = Path(folder).relative_to(path).as_posix()
        yield from ((f"{place}/{name}", folder + os.sep + name) for name in sorted(names) if not name.startswith("."))


def _content(paths: Iterable[Path]) -> str:
    """A large set is read once. Its digest is then kept under the sizes and times of all its files."""
    stamps = []
    for name, file in (found for path in paths for found in _files(Path(path))):
        if os.path.isfile(file):  # noqa: PTH113  (Path is slow, and there may be millions)
            stat = os.stat(file)  # noqa: PTH116
            stamps.append((name, file, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    is_large = len(stamps) > _CACHED_FILES or sum(stamp[3] for stamp in stamps) > _CACHED_BYTES
    is_cached = is_large and max(stamp[5] for stamp in stamps) < time.time_ns() - 1e9 * _SETTLED_SECONDS
    entry = _CACHE / f"content-{digest(stamps)}"
    with contextlib.suppress(OSError):
        if is_cached and re.fullmatch(b"[0-9a-f]{16}", known := entry.read_bytes()):
            return known.decode()
    found = digest([(name, _file_digest(file)) for name, file, *_ in stamps])
    if is_cached:
        with contextlib.suppress(InputError):
            make_folder(_CACHE)
            write_atomically(entry, found)
    return found


def _file_digest(path: str) -> str | None:
    """None for a file that the run cannot read either."""
    with contextlib.suppress(PermissionError), open(path, "rb") as file:  # noqa: PTH123
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


@functools.cache
def _own_code() -> str:
    """All of irseg, with its configs and weights, as this process found it."""
    folders = [Path(irseg.__file__).parent, Path(__file__).parents[1]]
    folders += map(Path, importlib.import_module(settings.CONFIG_MODULE).__path__)
    files = (file for folder in folders for _, file in _files(folder))
    return digest(sorted({str(_file_digest(file)) for file in files if file.endswith((".py", ".yaml", "tensors"))}))


def _users_code(target: str) -> str:
    """The target's module and all that it imports, at any depth. An installed library counts by its version."""
    try:
        hydra.utils.get_object(target)
    except ImportError as error:
        raise InputError(settings.explain(error)) from error
    own, pending, found = target.partition(".")[0], {target}, dict[str, Any]()
    while pending:
        name = pending.pop()
        top, found[name] = name.partition(".")[0], None
        if top == "irseg" or top in sys.stdlib_module_names or (spec := _find(top)) is None:
            continue
        if top != own and re.search("(site|dist)-packages", f"{spec.origin} {spec.submodule_search_locations}"):
            found[top] = _version(top, spec.origin)
            continue
        imports = {name.rpartition(".")[0] or name}
        if (spec := _find(name)) is not None and spec.has_location:
            found[name], further = _read_module(spec)
            imports |= further
        pending |= imports - found.keys()
    return digest({name: value for name, value in found.items() if value})


def _find(name: str) -> importlib.machinery.ModuleSpec | None:
    """A module's spec, without importing it or its package."""
    if (spec := getattr(sys.modules.get(name), "__spec__", None)) is not None:
        return spec
    package, _, last = name.rpartition(".")
    if not package:
        return None if name in sys.modules else importlib.util.find_spec(name)
    folders = getattr(_find(package), "submodule_search_locations", None)
    spec = importlib.machinery.PathFinder.find_spec(last, list(folders)) if folders else None
    if spec is not None:
        spec.name = name
    return spec


def _version(library: str, origin: str | None) -> str | None:
    try:
        return importlib.metadata.version(library)
    except importlib.metadata.PackageNotFoundError:
        return origin and _file_digest(origin)


def _read_module(spec: importlib.machinery.ModuleSpec) -> tuple[str, set[str]]:
    """A module's digest, and the names that it imports. An edit does not reach a module that is already loaded."""
    module = sys.modules.get(spec.name)
    if module is not None and module in _read_modules:
        return _read_modules[module]
    source, names = Path(str(spec.origin)).read_bytes(), set()
    with contextlib.suppress(SyntaxError, ValueError, ImportError):  # Compiled, or broken and never imported.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), spec.parent)
                names |= {f"{base}.{alias.name}" for alias in node.names}
    # These came by `importlib.import_module`. A package also holds whichever of its parts happen to be loaded.
    held = [value.__name__ for value in vars(module or object).values() if isinstance(value, ModuleType)]
    found = hashlib.sha256(source).hexdigest(), names | {name for name in held if not name.startswith(f"{spec.name}.")}
    if module is not None:
        _read_modules[module] = found
    return found
