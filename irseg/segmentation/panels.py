"""Pictures of fits, for the commands and for TensorBoard."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from irseg.data.photos import LabelledPhoto
from irseg.imaging.resampling import limited, resize
from irseg.segmentation.result import Segmentation
from irseg.synthesis.captions import draw_caption

_CELL = 64, 256
_PHOTO_SIDE = 400
# Background, a missed stroke, a false one, a right one, and an ignored pixel.
_VERDICTS = np.array([[0, 0, 0], [0, 120, 255], [255, 100, 0], [255, 255, 255], [110, 110, 110]], np.uint8)
_CAPTION_HEIGHT = 20
_PAPER = 1.0


def fit_panels(image: Tensor, result: Segmentation, cell: tuple[int, int] = _CELL) -> dict[str, Tensor]:
    """Input, mask, re-rendering, each shading term and the residual around mid-grey, each fitted into `cell`."""
    size = size_within(result.size, cell)
    image = resize(image, size)
    # Rendering at the cell's size keeps the cost of a panel independent of the input's size.
    levels = (255 * resize(result.soft_mask[None], size)[0].clamp(0, 1)).round().byte()
    small = replace(result, mask=levels > 127, soft_levels=levels)
    rendering = small.render().clamp(0, 1)
    panels = {
        "input": image,
        "mask": resize(result.mask[None].float(), size).expand(3, -1, -1),
        "re-rendering": rendering,
        **{term: small.render(term) for term in result.shading.terms},
        "residual": 0.5 + image - rendering,
    }
    return {name: panel.clamp(0, 1) for name, panel in panels.items()}


def truth_panels(photo: LabelledPhoto, mask: Tensor) -> dict[str, Tensor]:
    """A photo, its true mask, the (H, W) `mask` that was found, and where they differ. Ignored pixels are grey."""
    assert photo.mask is not None
    truth, found = photo.mask.astype(np.uint8), mask.cpu().numpy().astype(np.uint8)

    def colored(verdicts: np.ndarray, ignored: np.ndarray | None) -> np.ndarray:
        return limited(_VERDICTS[verdicts if ignored is None else np.where(ignored, 4, verdicts)], _PHOTO_SIDE)

    panels = {
        "photo": limited(photo.pixels, _PHOTO_SIDE),
        "true mask": colored(3 * truth, photo.ignored),
        "our mask": colored(3 * found, None),
        "missed in blue, false in orange": colored(truth + 2 * found, photo.ignored),
    }
    return {name: torch.tensor(pixels).permute(2, 0, 1) / 255 for name, pixels in panels.items()}


def thumbnails(images: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """(3, H, W) images as the panels of one row."""
    return {name: resize(image, size_within(image.shape[1:])).clamp(0, 1) for name, image in images.items()}


def size_within(size: tuple[int, ...], cell: tuple[int, int] = _CELL) -> tuple[int, int]:
    """The largest size of the same shape that fits into `cell`."""
    scale = min(cell[0] / size[0], cell[1] / size[1])
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def contact_sheet(rows: Sequence[dict[str, Tensor]], captions: Sequence[str] = ()) -> Tensor:
    """A (3, H, W) table of (3, h, w) panels under their names, with an optional caption above each row."""
    from torchvision.utils import make_grid  # Slow to import, and most commands draw nothing.

    height = max(panel.shape[1] for row in rows for panel in row.values())
    width = max(96, *(panel.shape[2] for row in rows for panel in row.values()))

    def line(panels: Sequence[Tensor]) -> Tensor:
        cells = [torch.nn.functional.pad(panel, (0, width - panel.shape[2]), value=_PAPER) for panel in panels]
        return make_grid([*cells], nrow=len(cells), padding=3, pad_value=_PAPER)

    lines = [line([_lettering(name, width) for name in rows[0]])]
    for number, row in enumerate(rows):
        if captions:
            lines.append(_lettering(f" {captions[number]}", lines[0].shape[2]))
        lines.append(
            line([torch.nn.functional.pad(p, (0, 0, 0, height - p.shape[1]), value=_PAPER) for p in row.values()])
        )
    return torch.cat(lines, 1)


def _lettering(text: str, width: int) -> Tensor:
    strip = Image.new("L", (width, _CAPTION_HEIGHT), 255)
    draw_caption(strip, (0, 3), text, 13, 0)
    return (torch.from_numpy(np.array(strip)) / 255).expand(3, -1, -1)
