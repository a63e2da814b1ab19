# The re-rendering, plus the texture, noise, outlines and shadows that the model leaves unexplained.
_target_: irseg.editing.replacer.Replacer
mode: faithful
font_folders: null # null takes the system's; [] leaves only the twelve built-in fonts
reader:
  _target_: irseg.recognition.ctc.CtcReader
refit: # null keeps the segmenter's own scene
  _target_: irseg.segmentation.physical.scene_fit.PhysicalFit
  blur: fixed
  stride: 3
  robustness: {_target_: irseg.segmentation.physical.robustness.Robustness, outlier_scale: 2, clipping: true}
  solver:
    _target_: irseg.optim.LevenbergMarquardt
    max_steps: 5
    damping: 0.01
    tolerance: 1e-3
    scale_floor: 0.01
    kernel: {_target_: irseg.optim.Cauchy}
  within:
    _target_: irseg.segmentation.lighting.LightingRange
    reach: 1.5
    height: [0.3, 2]
    shininess: [10, 300]
