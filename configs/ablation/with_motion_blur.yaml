# @package _global_
segmenter:
  lighting: {blur: oriented}
