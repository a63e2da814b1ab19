"""Labels and a scene in, an image out."""

import torch
from torch import Tensor, nn

from irseg.layers import without_autocast
from irseg.rendering.blur import Blur
from irseg.rendering.scene import BACKGROUND, TEXT, Scene
from irseg.rendering.shading import Phong, Shading


def pixel_centers(size: tuple[int, ...], pixel_size: Tensor) -> tuple[Tensor, Tensor]:
    """x as (B, 1, W) and y as (B, H, 1) of an (H, W) grid whose pixels are `pixel_size` (B, 2) wide and high."""
    rows, columns = (torch.arange(n, dtype=pixel_size.dtype, device=pixel_size.device) + 0.5 for n in size)
    return columns * pixel_size[:, 0, None, None], rows[:, None] * pixel_size[:, 1, None, None]


class Renderer(nn.Module):
    """Equations 10 to 13: `image = G_σ * [T Σ_k A_k,1 C_k,1 + (1 − T) Σ_k A_k,0 C_k,0]`.

    It has no parameters of its own and is differentiable in the labels and in every field of the scene. The result is
    not clipped to [0, 1]. `pixel_size` (B, 2) is the width and height of an output pixel in the scene's units, so one
    scene renders at any resolution; it defaults to 1. With `max_sigma`, a bound on σ in output pixels, a GPU is never
    asked how wide a kernel has to be.

    >>> scene = Scene(
    ...     light=torch.tensor([[0.5, 0.5, 30.0]]),
    ...     colors=torch.tensor([[[[0.8], [0.1]], [[0.2], [0.1]]]]),
    ...     shininess=torch.tensor([[20.0, 20.0]]),
    ...     sigma=torch.zeros(1),
    ... )
    >>> Renderer()(torch.ones(1, 1, 1, 1), scene)
    tensor([[[[0.3000]]]])
    """

    def __init__(self, shading: Shading | None = None, max_sigma: float | None = None) -> None:
        super().__init__()
        self.max_sigma = max_sigma
        self.shading = Phong() if shading is None else shading

    @without_autocast()
    def forward(self, labels: Tensor, scene: Scene, pixel_size: Tensor | None = None) -> Tensor:
        """The (B, C, H, W) image of (B, 1, H, W) labels: booleans, or the share of text in each pixel."""
        if labels.ndim != 4 or labels.shape[:2] != (len(scene.light), 1):
            raise ValueError(f"labels must be ({len(scene.light)}, 1, H, W) for this scene, not {tuple(labels.shape)}")
        layers = self.layers(scene, labels.shape[-2:], pixel_size)
        sharp = torch.lerp(layers[:, BACKGROUND], layers[:, TEXT], labels.to(layers.dtype))
        return self.blur(scene, pixel_size)(sharp)

    def geometry(self, x: Tensor, y: Tensor, light: Tensor, shininess: Tensor) -> Tensor:
        """The factors A (B, 2, K, N) at the points `x`, `y` (B, N).

        `light` is (B, 3, 1) and `shininess` (B, 2, 1), or either has a value per point.
        """
        light_x, light_y, height = light.chunk(3, 1)
        factors = self.shading(light_x - x[:, None], light_y - y[:, None], height, shininess)
        return torch.stack([factor.expand(-1, 2, x.shape[1]) for factor in factors], 2)

    @without_autocast()
    def layers(self, scene: Scene, size: tuple[int, ...], pixel_size: Tensor | None = None) -> Tensor:
        """Each material over the whole (H, W) image, before the blur: (B, 2, C, H, W)."""
        if scene.colors.shape[1:3] != (2, len(self.shading.terms)):
            raise ValueError(f"colors must be (B, 2, K, C) with one K for each of {self.shading.terms}")
        pixel_size = torch.ones_like(scene.shininess) if pixel_size is None else pixel_size
        (x, y), (light_x, light_y, height) = pixel_centers(size, pixel_size), scene.light[..., None, None].unbind(1)
        offsets = (light_x - x).unsqueeze(1), (light_y - y).unsqueeze(1)
        factors = self.shading(*offsets, height.unsqueeze(1), scene.shininess[..., None, None])
        geometry = torch.stack([factor.expand(len(x), 2, *size) for factor in factors], 2)
        return (scene.colors.mT @ geometry.flatten(3)).unflatten(-1, tuple(size))

    def blur(self, scene: Scene, pixel_size: Tensor | None = None) -> Blur:
        """The scene's blur, as a function of (B, C, H, W) images."""
        pixel_size = torch.ones_like(scene.shininess) if pixel_size is None else pixel_size
        streak = None if scene.streak is None else scene.streak / pixel_size
        return Blur(scene.sigma[:, None] / pixel_size, streak, self.max_sigma)


# With ambient light, as real signs have it.
PHYSICAL_RENDERER = Renderer(Phong(ambient=True))
