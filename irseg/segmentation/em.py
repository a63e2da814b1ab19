"""The EM loop of section IV. Its steps are arguments, so a method or an ablation is a config."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from irseg.rendering import Renderer, Shading
from irseg.segmentation.base import Fit, Iterate, Segmenter, Watcher, as_scores, flat_fit
from irseg.segmentation.polarity import Polarity

Step = Callable[[Fit, Renderer], Fit]

# A working pixel is not quite square, so σ in its widths can exceed σ in its heights by this.
_PIXEL_ASPECT = 1.2


class InverseRendering(Segmenter):
    """Alternates between the lighting for fixed labels and the labels for fixed lighting, inside a search for σ.

    Args:
        shading: the shading model.
        start: gives the first scores of (B, 3, H, W) images.
        first_lighting: gives the first scene.
        lighting: refits the scene.
        labels: refits the scores.
        blur_search: runs the iterations and chooses σ.
        preprocess: changes the images before anything else sees them.
        prior: gives logits of text. They replace `start`, stay in the fit for the label step, and tell the polarity.
    """

    def __init__(
        self,
        shading: Shading,
        start: Callable[[Tensor], Tensor],
        first_lighting: Step,
        lighting: Step,
        labels: Step,
        blur_search: Callable[[Fit, Renderer, Iterate], Fit],
        preprocess: Callable[[Tensor], Tensor] | None = None,
        prior: Callable[[Tensor], Tensor] | None = None,
        height: int | None = 48,
        polarity: Polarity = "auto",
    ) -> None:
        super().__init__(height, polarity)
        bounds = [step.max_sigma for step in (blur_search, lighting) if hasattr(step, "max_sigma")]
        self.renderer = Renderer(shading, _PIXEL_ASPECT * max(bounds) if hasattr(blur_search, "max_sigma") else None)
        self.start = start
        self.first_lighting = first_lighting
        self.lighting = lighting
        self.labels = labels
        self.blur_search = blur_search
        self.preprocess = preprocess
        self.prior = prior

    @torch.no_grad()
    def fit(self, images: Tensor, pixel_size: Tensor, watch: Watcher | None) -> Fit:
        if self.preprocess is not None:
            images = self.preprocess(images)
        name, method = ("start", self.start) if self.prior is None else ("prior", self.prior)
        fit = flat_fit(images, pixel_size, as_scores(method(images), images, f"the segmenter's {name}"))
        prior = None if self.prior is None else fit.scores
        fit = self.first_lighting(replace(fit, prior=prior), self.renderer)

        def iterate(fit: Fit, iterations: int) -> Fit:
            for _ in range(iterations):
                fit = self.labels(self.lighting(fit, self.renderer), self.renderer)
                if watch is not None:
                    watch(fit)
            return fit

        return self.blur_search(fit, self.renderer, iterate)

    @torch.no_grad()
    def explain(self, images: Tensor, pixel_size: Tensor, labels: Tensor) -> Fit:
        def iterate(fit: Fit, iterations: int) -> Fit:
            for _ in range(iterations):
                fit = self.lighting(fit, self.renderer)
            return fit

        fit = replace(super().explain(images, pixel_size, labels), logits=labels.logit(1e-3))
        fit = self.blur_search(self.first_lighting(fit, self.renderer), self.renderer, iterate)
        return replace(fit, explained=self.labels(fit, self.renderer).explained)

    def orient(self, fit: Fit) -> Fit:
        return fit if self.prior is not None and self.polarity == "auto" else super().orient(fit)
