"""Benchmarks as questions for people. Each is converted to one layout, which a study stores."""
