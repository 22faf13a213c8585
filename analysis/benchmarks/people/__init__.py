"""People's answers to a benchmark, scored by the code that scores a model's."""
