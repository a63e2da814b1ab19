_target_: irseg.experiments.erasing.run
true_masks: false # true gives the eraser the set's own masks and outlines
panels: 24 # how many photos TensorBoard shows
