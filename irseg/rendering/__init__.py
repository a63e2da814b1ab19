"""The forward model: two materials under one point light, seen through a Gaussian blur."""

from irseg.rendering.blur import gaussian_blur
from irseg.rendering.renderer import Renderer
from irseg.rendering.scene import BACKGROUND, TEXT, Scene
from irseg.rendering.shading import Phong, Shading

__all__ = ["BACKGROUND", "TEXT", "Phong", "Renderer", "Scene", "Shading", "gaussian_blur"]
