"""Masks as pixels: run-length codes, polygons, painted strokes and panoptic PNGs."""
