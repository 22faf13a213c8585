"""The Python API: DataFrames or paths in, typed results out. It needs no database or settings."""
