"""Everything after a stored answer."""
