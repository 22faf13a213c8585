"""A whole installation in one archive, which either database and every later version can open."""
