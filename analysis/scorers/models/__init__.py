"""The models that metrics use: on this machine, or behind an endpoint."""
