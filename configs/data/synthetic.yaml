_target_: irseg.synthesis.words.SyntheticWords
count: 256
height: 64
sigma: [0, 5]
highlight: [0, 0.8]
noise: 0.01
seed: ${seed}
