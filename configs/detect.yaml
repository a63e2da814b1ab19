# The settings of `irseg detect` and `irseg.detect`.
defaults:
  - read
  - _self_

# With --read, a word's score also counts how well it was segmented and read.
checker:
  _target_: irseg.detection.finder.Checker
  detector_weight: 1
  reader_weight: 1
  fit_weight: 1
  bias: -1.2
