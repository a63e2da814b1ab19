_target_: irseg.experiments.recognition.run
distractors: 50 # random words beside the true one
panels: 24 # how many misread words TensorBoard shows
mask_cache: runs/.cache # null segments the words anew
