# @package _global_
# Each way to fill the same hole, on text that is rendered onto text-free pieces of the ICDAR 2003 test photos.
defaults:
  - override /experiment: erasing
  - override /data: pairs

data:
  photos: {_target_: irseg.data.boxed_words.icdar2003, root: "${data_folder}"}
experiment:
  true_masks: true
eraser:
  grain: 0

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      eraser.painter: network,pyramid,telea,navier_stokes
      eraser.margin: null,0.04
