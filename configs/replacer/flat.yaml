# The baseline: the same letters in the same place, in one colour, on an inpainted background.
defaults:
  - faithful
  - _self_

mode: flat
