"""The steps of Zhou et al. 2013."""
