"""Scores, intervals, tables, plots and their exports."""
