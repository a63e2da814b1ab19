# @package _global_
# The ablations of the paper's method on synthetic words.
defaults:
  - override /segmenter: paper

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      segmenter.shading.specular: true,false
      segmenter.preprocess.sigma: 0,2
      segmenter.blur_search.max_sigma: 10,0
