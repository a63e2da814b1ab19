# The settings of `irseg segment` and `irseg.segment`.
defaults:
  - _self_
  - segmenter: joint

polarity: auto # or dark, light: the colour of the text against its background
device: auto # or cpu, cuda
seed: 0
