"""The steps of the default segmenter, which joins a learned prior with the physical fit."""
