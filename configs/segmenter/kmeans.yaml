_target_: irseg.segmentation.baselines.kmeans.KMeans
height: 64
polarity: ${polarity}
clustering:
  _target_: irseg.segmentation.baselines.kmeans.TwoMeans
  iterations: 10
  flatten: 0
