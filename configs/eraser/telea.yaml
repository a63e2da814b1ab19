# The baseline: the strokes are dilated, and filled by Telea's method.
defaults:
  - network
  - _self_

painter: telea
margin: 0.04
grain: 0
