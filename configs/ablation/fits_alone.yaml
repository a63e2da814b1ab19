# @package _global_
# On photos: the fits of the words, without the strokes of the dense network.
photo: {network_weight: 0}
