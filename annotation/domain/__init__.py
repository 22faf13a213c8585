"""The rules, as plain functions that own their transaction."""
