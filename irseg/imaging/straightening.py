"""The warp between a word's outline in a photo and an upright rectangle."""

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from irseg.imaging.color import as_floats
from irseg.imaging.outlines import Ribbon, Window, window_around
from irseg.imaging.resampling import resize

# Bicubic sampling reads this far around a point.
_REACH = 2


class Straightening:
    """A homography for each piece of an outline. It is differentiable in the images and in the outline.

    Args:
        polygon: (2n, 2) as in `irseg.imaging.outlines`. Each piece must be convex.

    >>> photo = torch.arange(12.0).view(1, 3, 4)
    >>> upside_down = torch.tensor([[4.0, 3.0], [0.0, 3.0], [0.0, 0.0], [4.0, 0.0]])
    >>> Straightening(upside_down)(photo, (3, 4))[0, 0].round()
    tensor([11., 10.,  9.,  8.])
    """

    def __init__(self, polygon: Tensor) -> None:
        from kornia.geometry import get_perspective_transform  # A command on word crops does without its import.

        self.outline = Ribbon.of(polygon.detach().cpu().numpy())
        top, bottom = polygon.cpu().double().unflatten(0, (2, -1))
        bottom = bottom.flip(0)
        lengths = (top + bottom).diff(dim=0).norm(dim=1)
        # The rectangle spans −1 to 1, as `grid_sample` counts.
        self._cuts = 2 * torch.cat([lengths.new_zeros(1), lengths.cumsum(0)]) / lengths.sum() - 1
        upper, lower = (torch.stack([self._cuts, torch.full_like(self._cuts, y)], 1) for y in (-1, 1))
        self._pieces = _pieces(top, bottom)
        self._warps = get_perspective_transform(_pieces(upper, lower), self._pieces)

    def __call__(self, image: Tensor, size: tuple[int, int]) -> Tensor:
        """The outline's content in a (C, H, W) image of floats or bytes, as (C, h, w) floats of that `size`.

        Beyond the image its edge is repeated.
        """
        steps = self.outline.height / size[0], self.outline.length / size[1]
        step, nearest = max(1.0, min(steps)), self.outline.polygon.clip(0.5, [n - 0.5 for n in image.shape[:0:-1]])
        rows, columns = window_around(nearest, image.shape[1:], _REACH * step)
        part = as_floats(image[:, rows, columns])
        extent = part.shape[2], part.shape[1]
        # Sampling alone would alias where it reduces.
        part = resize(part, tuple(max(1, round(side / step)) for side in extent[::-1])) if step > 1.2 else part
        x, y = ((torch.arange(n, dtype=torch.float64) + 0.5) * 2 / n - 1 for n in size[::-1])
        warps = (_to_unit(columns.start, rows.start, *extent) @ self._warps)[torch.bucketize(x, self._cuts[1:-1])]
        grid = _projected(warps.to(part), x.to(part), y.to(part)[:, None])
        return grid_sample(part[None], grid[None], "bicubic", "border", align_corners=False)[0]

    def inverse(self, planes: Tensor, size: tuple[int, ...]) -> tuple[Window, Tensor]:
        """Upright (C, h, w) planes in their place in an image of `size`: a window, and its (C, rows, columns) values.

        They are 0 outside the outline.
        """
        rows, columns = window = window_around(self.outline.polygon, size)
        grid = planes.new_full((rows.stop - rows.start, columns.stop - columns.start, 2), 2)
        origin = self._pieces.new_tensor([columns.start, rows.start])
        cuts = self._cuts.tolist()
        for piece, back in enumerate(torch.linalg.inv_ex(self._warps).inverse):
            part = window_around((self._pieces[piece] - origin).detach().numpy(), grid.shape)
            y, x = (torch.arange(axis.start, axis.stop, dtype=grid.dtype, device=grid.device) + 0.5 for axis in part)
            shifted = torch.cat([back[:, :2], back[:, 2:] + back[:, :2] @ origin[:, None]], 1)
            points = _projected(shifted.to(grid), x, y[:, None])
            is_own = (points[..., :1] >= cuts[piece] - 1e-4) & (points[..., :1] <= cuts[piece + 1] + 1e-4)
            grid[part] = torch.where(is_own & (points[..., 1:].abs() <= 1), points, grid[part])
        if grid.numel() == 0:
            return window, planes.new_zeros(len(planes), *grid.shape[:2])
        values = grid_sample(planes[None], grid[None], "bilinear", "border", align_corners=False)[0]
        return window, values * (grid[..., 0] < 2)


def _pieces(top: Tensor, bottom: Tensor) -> Tensor:
    """(n − 1, 4, 2) corners, clockwise."""
    return torch.stack([top[:-1], top[1:], bottom[1:], bottom[:-1]], 1)


def _to_unit(left: int, top: int, width: int, height: int) -> Tensor:
    """The homography that makes a window span −1 to 1."""
    rows = [2 / width, 0, -2 * left / width - 1], [0, 2 / height, -2 * top / height - 1], [0, 0, 1]
    return torch.tensor(rows, dtype=torch.float64)


def _projected(warps: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """(H, W, 2) images of the grid of `x` (W,) and `y` (H, 1) under a (3, 3) homography, or one for each column."""
    new_x, new_y, depth = (torch.addcmul(row[..., 0] * x + row[..., 2], row[..., 1], y) for row in warps.unbind(-2))
    return torch.stack([new_x / depth, new_y / depth], 2).nan_to_num(2, 2, 2)
