"""Watching a study fill, and dealing with its annotators."""
