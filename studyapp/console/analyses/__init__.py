"""Analysing a file of ratings or votes that belongs to no study."""
