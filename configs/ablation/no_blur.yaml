# @package _global_
segmenter:
  lighting: {blur: fixed}
  blur_search: {first_sigma: 0}
