"""A study's answers as tidy tables, and the bundle that holds them all."""
