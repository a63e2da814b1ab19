_target_: irseg.experiments.segmentation.run
whole_photos: false # true takes the photos that go with a set of words, such as data=synthetic
turn: 0 # turns each photo by a seeded random angle of up to this many degrees either way; 180 is any angle
panels: 8 # how many of the first words or photos, and of the worst, TensorBoard shows
traced: 32 # how many words the curves of error per iteration and per σ average over
