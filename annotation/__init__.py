"""Everything up to a stored answer."""

VERSION = "0.1.0"
