# The settings of `irseg detect` and `irseg.detect`.
defaults:
  - read
  - _self_

# With --read, a word's score also counts how well it was segmented and read.
checker:
  _target_: irseg.detection.finder.Checker
  detector_weight: 0.8
  reader_weight: 0.2
  fit_weight: 3
  bias: 0.3
