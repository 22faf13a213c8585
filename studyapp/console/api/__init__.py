"""The researcher's REST API."""
