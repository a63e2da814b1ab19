"""Fonts, and random words, signs and photos."""
