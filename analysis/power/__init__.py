"""How many annotators a study needs, by simulating it and applying the real verdict rule."""

from analysis.power.curve import Power, find_power
from analysis.power.text import power_summary
from annotation.budget import Budget

__all__ = ["Budget", "Power", "find_power", "power_summary"]
