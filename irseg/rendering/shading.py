"""Shading models: how bright each term of a material is at a point of the plane."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from irseg.errors import require

# exp(-36) is below float64's precision. Smaller values become denormal numbers, which are many times slower.
LOWEST_EXPONENT = -36.0


class Shading(nn.Module):
    """A sum of terms, each a colour times a geometry factor. Subclasses name the terms and give the factors.

    Attributes:
        highlights: the terms that have the light's colour in a physical fit. The others have the surface's.
    """

    terms: tuple[str, ...]
    highlights: tuple[str, ...] = ("specular",)

    def forward(self, dx: Tensor, dy: Tensor, height: Tensor, shininess: Tensor) -> Sequence[Tensor]:
        """One geometry factor per term, for a light at (dx, dy, height) from the point.

        The arguments broadcast against each other. Use only elementwise operations: the solver relies on that to get
        every pixel's derivatives from autograd at once.
        """
        raise NotImplementedError


class Phong(Shading):
    """Equations 8 and 9, for a plane seen from straight above, times 4π h².

    With θ the angle between the normal and the light, the diffuse factor is cos³ θ and the specular one is
    cos^(α + 2) θ. The ambient factor, which the paper does not have, is 1.
    """

    def __init__(self, diffuse: bool = True, specular: bool = True, ambient: bool = False) -> None:
        super().__init__()
        switches = {"diffuse": diffuse, "specular": specular, "ambient": ambient}
        self.terms = tuple(name for name, is_on in switches.items() if is_on)
        require(bool(self.terms), "shading needs at least one of diffuse, specular and ambient")

    def forward(self, dx: Tensor, dy: Tensor, height: Tensor, shininess: Tensor) -> Sequence[Tensor]:
        # The printed form has h^α, which overflows float32.
        log_secant_squared = torch.log(((dx / height).square() + 1) + (dy / height).square())
        factors = []
        if "diffuse" in self.terms:
            factors.append(torch.exp(-1.5 * log_secant_squared))
        if "specular" in self.terms:
            factors.append(torch.exp(((-0.5 * shininess - 1) * log_secant_squared).clamp(min=LOWEST_EXPONENT)))
        if "ambient" in self.terms:
            factors.append(torch.ones_like(log_secant_squared))
        return factors

    def extra_repr(self) -> str:
        return ", ".join(self.terms)
