"""Fonts and random scenes."""
