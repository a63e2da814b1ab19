# The settings of `irseg segment` and `irseg.segment`.
defaults:
  - _self_
  - segmenter: joint
  - detector: dense

layout: auto # or word, photo: whether an image is fitted whole, or word by word
polarity: auto # or dark, light: the colour of the text against its background
device: auto # or cpu, cuda
seed: 0

# A photo's mask joins the detector's strokes with the fits of its words.
photo:
  _target_: irseg.detection.joining.Joining
  network_weight: 1
  fit_weight: 0.7
  lone_logit: 1.5
  bias: -1.3
