"""Who is shown what, and in which order."""
