_target_: irseg.recognition.crf.CrfReader
weights: null # a file from experiment=train_crf; null takes the shipped one
