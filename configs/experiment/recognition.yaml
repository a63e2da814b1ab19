_target_: irseg.experiments.recognition.run
distractors: 50 # random words beside the true one
panels: 24 # how many misread words TensorBoard shows
mask_cache: runs/.cache # null segments the words anew
unsegmented: false # true gives reader=ppocr or reader=tesseract the images themselves
turn: 0 # or 90, 180, 270: degrees counterclockwise by which each word is turned first
