_target_: irseg.experiments.textless.run
crops: 2 # patches in the shape of a word crop, from each photo
views: 1 # and in the shape of a photo
panels: 24 # how many marked patches TensorBoard shows
