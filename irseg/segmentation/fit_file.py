"""A fit as one self-contained JSON file. docs/formats.md describes it."""

import base64
import io
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from irseg.errors import InputError, require
from irseg.imaging.outlines import Points
from irseg.io.files import read_text, write_atomically
from irseg.io.images import encode_png
from irseg.io.pictures import check_size
from irseg.rendering import Phong, Scene, Shading
from irseg.segmentation.result import Segmentation, WordFit

FORMAT = "irseg-fit"
VERSION = 2
_MATERIALS = ("background", "text")


def save_fit(result: Segmentation, path: str | os.PathLike[str], source: str | None = None) -> None:
    """Write a fit, mask included. `source` notes which image it explains."""
    write_atomically(Path(path), json.dumps(fit_record(result, source), indent=1, allow_nan=False) + "\n")


def fit_record(result: Segmentation, source: str | None = None) -> dict[str, Any]:
    """The content of a fit's file."""
    words = [{"polygon": w.polygon, "score": w.score, "frame": w.frame, **_one_fit(w.fit)} for w in result.words]
    record = {"format": FORMAT, "version": VERSION, "source": source, "layout": result.layout}
    return record | _one_fit(result) | {"words": words}


def _one_fit(result: Segmentation) -> dict[str, Any]:
    scene = result.scene
    return {
        "width": result.size[1],
        "height": result.size[0],
        "shading": {"model": type(result.shading).__name__, "terms": result.shading.terms},
        "light": dict(zip(("x", "y", "height"), scene.light[0].tolist(), strict=True)),
        "light_is_known": result.light_is_known,
        "sigma": result.sigma,
        "streak": None if scene.streak is None else scene.streak[0].tolist(),
        "explained_variance": result.explained_variance,
        **{
            name: {
                "colors": dict(zip(result.shading.terms, colors.tolist(), strict=True)),
                "shininess": float(exponent),
            }
            for name, colors, exponent in zip(_MATERIALS, scene.colors[0], scene.shininess[0], strict=True)
        },
        "mask_is_soft": result.soft_levels is not None,
        "mask_png": base64.b64encode(
            encode_png(result.mask if result.soft_levels is None else result.soft_levels)
        ).decode(),
    }


def load_fit(path: str | os.PathLike[str], shading: Shading | None = None) -> Segmentation:
    """Read a fit. One made with a shading model of your own needs that model as `shading`."""
    text = read_text(Path(path))
    try:
        return _from_record(json.loads(text), shading)
    except InputError as error:
        raise error.about(path) from error
    except (ValueError, KeyError, TypeError, AttributeError, OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not a whole irseg fit ({type(error).__name__}: {error})") from error


def _from_record(record: dict[str, Any], shading: Shading | None) -> Segmentation:
    require(record.get("format") == FORMAT, "not an irseg fit")
    require(record["version"] in (1, VERSION), f"the fit has version {record['version']}; upgrade irseg to read it")
    # The first version knew only word images.
    record = {"layout": "word", "words": [], **record} if record["version"] == 1 else record
    words = tuple(
        WordFit(_points(word["polygon"]), word["score"], _points(word["frame"]), _read_one_fit(word, shading))
        for word in record["words"]
    )
    return replace(_read_one_fit(record, shading), layout=record["layout"], words=words)


def _points(pairs: list[list[float]]) -> Points:
    return tuple((x, y) for x, y in pairs)


def _read_one_fit(record: dict[str, Any], shading: Shading | None) -> Segmentation:
    model, terms = record["shading"]["model"], tuple(record["shading"]["terms"])
    if shading is None:
        require(model == Phong.__name__, f"the fit was made with the shading model {model}; pass it as `shading`")
        shading = Phong(*(term in terms for term in ("diffuse", "specular", "ambient")))
    require(shading.terms == terms, f"the fit has the terms {terms}, but the shading model has {shading.terms}")
    values = (
        [record["light"][key] for key in ("x", "y", "height")],
        [[record[name]["colors"][term] for term in terms] for name in _MATERIALS],
        [record[name]["shininess"] for name in _MATERIALS],
        record["sigma"],
        record["streak"],
    )
    scene = Scene(*(torch.tensor([value], dtype=torch.float32) for value in values if value is not None))
    if (is_known := record.get("light_is_known")) is not None:
        scene = replace(scene, light_is_known=torch.tensor([bool(is_known)]))
    with Image.open(io.BytesIO(base64.b64decode(record["mask_png"])), formats=["PNG"]) as picture:
        check_size(picture.height, picture.width)
        levels = torch.from_numpy(np.array(picture.convert("L")))
    size, soft_levels = (int(record["height"]), int(record["width"])), levels if record["mask_is_soft"] else None
    return Segmentation(levels > 127, scene, shading, size, soft_levels, record["explained_variance"])
