"""Replacing and editing the text of an image, under its own light and blur (figure 5 of Zhou et al. 2013)."""
