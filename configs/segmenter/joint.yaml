# The shape prior joined with the physical fit. docs/joint.md explains each step.
_target_: irseg.segmentation.em.InverseRendering
height: 48
polarity: ${polarity}

# null is a solver with no learning: it begins from `start`.
prior:
  _target_: irseg.segmentation.joint.networks.TrainedNetwork
  kind: prior
  precision: auto # or float32, for the same masks on every processor
  weights: null # a file from experiment=train_prior; null takes the shipped one

start:
  _target_: irseg.segmentation.baselines.kmeans.TwoMeans
  iterations: 10
  flatten: 0.25

shading:
  _target_: irseg.rendering.Phong
  diffuse: true
  specular: true
  ambient: true

first_lighting:
  _target_: irseg.segmentation.physical.first_light.LightOverBrightest
  height: 1
  shininess: 30

lighting:
  _target_: irseg.segmentation.physical.scene_fit.PhysicalFit
  blur: round # or oriented, for motion blur; or fixed
  rounds: 1
  sharpness: 3
  stride: 7
  ridge: 1
  tint: 0.015 # 0.1 suits coloured light
  robustness:
    _target_: irseg.segmentation.physical.robustness.Robustness
    outlier_scale: 2 # null weighs all pixels alike
    clipping: true
  solver:
    _target_: irseg.optim.LevenbergMarquardt
    max_steps: 2
    damping: 0.01
    tolerance: 1e-4
    scale_floor: 0.01
    kernel: {_target_: irseg.optim.Cauchy} # or Huber, or one of your own
  within:
    _target_: irseg.segmentation.lighting.LightingRange
    reach: 2
    height: [0.2, 20]
    shininess: [5, 300]

labels:
  _target_: irseg.segmentation.joint.labels.LabelsThroughBlur
  steps: 2
  damping: 0.5
  data_weight: 0.5
  prior_weight: 0.6
  smoothness: 3
  model_error: 0.1
  bias: -0.57
  ridge_gain: 1
  robustness: ${..lighting.robustness}
  feedback: # null minimises the objective with the prior as it is
    _target_: irseg.segmentation.joint.networks.TrainedNetwork
    kind: feedback
    precision: auto
    weights: null # a file from experiment=train_feedback; null takes the one that came with the prior
    prior: ${oc.select:segmenter.prior.weights,null}

blur_search:
  _target_: irseg.segmentation.joint.fitted_blur.FittedBlur
  iterations: 1
  iterations_without_prior: 4
  first_sigma: 1.25
