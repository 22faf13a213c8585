"""Accounts, the studies that each may see, and what was done to them."""
