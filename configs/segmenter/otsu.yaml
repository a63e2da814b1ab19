_target_: irseg.segmentation.baselines.thresholds.Otsu
height: 64
polarity: ${polarity}
