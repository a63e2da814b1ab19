"""Whole photographs: finding words, and their masks and texts."""
