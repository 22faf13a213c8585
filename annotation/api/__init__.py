"""The annotator's API: parse, call one function, present."""
