# Zhou et al. 2013. docs/method.md explains each step, and where it departs from the paper.
_target_: irseg.segmentation.em.InverseRendering
height: 64 # null works at the input's size
polarity: ${polarity}

shading:
  _target_: irseg.rendering.Phong
  diffuse: true
  specular: true
  ambient: false

# Deblurring beforehand, which the paper argues against, is off at 0.
preprocess:
  _target_: irseg.segmentation.paper.deconvolution.Deblur
  sigma: 0
  deconvolve:
    _target_: irseg.segmentation.paper.deconvolution.RichardsonLucy
    iterations: 10
    blind: true

start:
  _target_: irseg.segmentation.baselines.kmeans.TwoMeans
  iterations: 10
  flatten: 0.25

first_lighting:
  _target_: irseg.segmentation.paper.lighting.RandomLighting
  seed: ${seed}
  within:
    _target_: irseg.segmentation.lighting.LightingRange
    reach: 0.25
    height: [0.7, 1.5]
    shininess: [15, 60]

lighting:
  _target_: irseg.segmentation.paper.lighting.LightingFit
  stride: 4
  ridge: 3e-4
  hold_colors: true # false solves the colours anew at every step of the solver
  solver:
    _target_: irseg.optim.LevenbergMarquardt
    max_steps: 3
    damping: 1e-3
    tolerance: 1e-4
    scale_floor: 1
  within:
    _target_: irseg.segmentation.lighting.LightingRange
    reach: 2
    height: [0.2, 20]
    shininess: [1, 200]

labels:
  _target_: irseg.segmentation.paper.labels.NearerLayer
  deconvolve:
    _target_: irseg.segmentation.paper.deconvolution.RichardsonLucy
    iterations: 6
    blind: true

blur_search:
  _target_: irseg.segmentation.paper.sigma_sweep.SigmaSweep
  sharp_iterations: 10
  iterations: 3
  step: 1
  max_sigma: 10
  stop_on_rise: true
