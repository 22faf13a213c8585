"""Metric files, the analysis in the background, and downloads."""
