"""OKD-CL: whether a classifier is right, and whether it looks at the object."""
