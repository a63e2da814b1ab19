"""`irseg detect`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from irseg import settings
from irseg.cli.inputs import Inputs, read_lexicon
from irseg.cli.outputs import Output, OutputFolder
from irseg.cli.workers import worker_count
from irseg.detection.exports import coco_json, icdar_text, page_xml
from irseg.detection.finder import Finder
from irseg.detection.result import FORMAT, Detection
from irseg.io.images import as_layers, as_pixels, encode_png
from irseg.io.own_files import recorded_files


def main(args: Namespace) -> int:
    config = settings.compose("detect", args.overrides, args.config_dir)
    device, lexicon = settings.pick_device(config.device), read_lexicon(args)
    finder = Finder.from_parts(config.part, args.read, device, lexicon, mask="coco" in args.format)
    config.require_used()
    inputs = Inputs(args.paths, args.recursive)
    output = OutputFolder(args.output, inputs.files, FORMAT)

    def finish(path: Path, pixels: np.ndarray, result: Detection) -> Output:
        files: dict[str, bytes | str] = {"{}.overlay.png": encode_png(result.overlay(pixels))}
        if result.mask is not None:
            files["{}.mask.png"] = encode_png(result.mask)
        if "icdar" in args.format:
            files["res_{}.txt"] = icdar_text(result)
        if "page" in args.format:
            files["{}.xml"] = page_xml(path.name, result)
        return result.record(), files

    workers = worker_count(args.workers, len(inputs.files), device)
    inputs.write(inputs.process("Detecting", as_pixels, finder, finish, workers), output)
    output.summarize("coco.json", lambda records: coco_json(_stored(records, args.output)), "coco" in args.format)
    return 1 if inputs.failures else 0


def _stored(records: dict[Path, dict[str, Any]], folder: Path) -> Iterator[tuple[str, Detection]]:
    """Each record's photo by its name below the input folder or, if two share that, by its path from `folder`."""
    places = {path: path.parent.relative_to(folder) for path in records}
    names = {path: places[path] / PurePosixPath(record["source"]).name for path, record in records.items()}
    counts = Counter(names.values())
    for path, record in records.items():
        file = path.with_suffix(".mask.png")
        has_mask = file.name in recorded_files(path.stem, record) and file.exists()
        name = names[path] if counts[names[path]] == 1 else places[path] / record["source"]
        yield name.as_posix(), Detection.from_record(record, as_layers(file)[0] > 0.5 if has_mask else None)
