"""Partonomy-Core: which parts an object has, and where they are."""
