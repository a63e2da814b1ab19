# Figure 5 of Zhou et al. 2013: the pure re-rendering.
defaults:
  - faithful
  - _self_

mode: paper
