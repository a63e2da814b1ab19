# After Mishra, Alahari and Jawahar 2011.
_target_: irseg.segmentation.baselines.mrf.MixtureCut
height: 64
polarity: ${polarity}
components: 3
iterations: 3
smoothness: 0.5
variance_floor: 1
flatten: 0.25
start:
  _target_: irseg.segmentation.baselines.kmeans.TwoMeans
  iterations: 10
  flatten: 0
