_target_: irseg.recognition.ctc.CtcReader
weights: null # a file from experiment=train_ctc; null takes the shipped one
any_arrangement: true # false takes each mask for one level line, the right way up
vocabulary: true # false never leans toward a common word, as suits codes and other languages
precision: auto # or float32, for the same texts on every processor
