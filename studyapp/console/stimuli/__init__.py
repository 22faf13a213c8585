"""Stimuli, pairs and groups, with their masks and their answers."""
