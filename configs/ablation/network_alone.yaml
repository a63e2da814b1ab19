# @package _global_
# On photos: the strokes of the dense network, without the votes of the fits.
photo: {fit_weight: 0}
