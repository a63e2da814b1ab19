_target_: irseg.segmentation.baselines.thresholds.Sauvola
height: 64
polarity: ${polarity}
window: 1.0
k: 0.2
