_target_: irseg.experiments.detection.run
read: true # false scores the detector's boxes as they are
turn: 0 # turns each photo by a seeded random angle of up to this many degrees either way; 180 is any angle
panels: 8 # how many of the first photos, and of the worst, TensorBoard shows
