from annotation.importers.benchmarks.okdcl import ByStem, Masks, OkdCl, read_okdcl

__all__ = ["ByStem", "Masks", "OkdCl", "read_okdcl"]
