_target_: irseg.experiments.segmentation.run
panels: 8 # how many of the first words, and of the worst, TensorBoard shows
traced: 32 # how many words the curves of error per iteration and per σ average over
