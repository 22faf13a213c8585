"""Stimuli drawn from SVG, with masks that come from the same shapes as the image."""
