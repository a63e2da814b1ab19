_target_: irseg.data.boxed_words.icdar2003
root: null # the folder that holds SceneTrialTrain and SceneTrialTest
split: test # or train, or its two parts: fitting, tuning
standard_filter: true
