"""Released import paths. The code is in `annotation.design` and `annotation.importers`."""
