# 2-means after removing uneven light: the start of the paper's method, and our strongest classical baseline.
defaults:
  - kmeans
  - _self_

clustering:
  flatten: 0.25
