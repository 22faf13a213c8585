"""Benchmarks of models, a package each."""
