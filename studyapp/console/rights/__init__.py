"""Erasing a person, or everyone's panel ids."""
