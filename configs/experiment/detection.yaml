_target_: irseg.experiments.detection.run
read: true # false scores the detector's boxes as they are
panels: 8 # how many of the first photos, and of the worst, TensorBoard shows
