"""PerceptionBench: a model answers questions about images, and a second model grades it."""
