_target_: irseg.recognition.ctc.CtcReader
weights: null # a file from experiment=train_ctc; null takes the shipped one
