# @package _global_
# segmenter=joint as it is, to compare the others with.
