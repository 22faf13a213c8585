from annotation.importers.benchmarks.okdcl_knowledge import Component, Knowledge

__all__ = ["Component", "Knowledge"]
