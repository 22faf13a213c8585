"""Users' text cut to the room that a figure has for it."""

from functools import cache
from itertools import accumulate, takewhile

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

BOLD = 1.15  # how much wider than regular


def shortened(text: str, inches: float, size: float, bold: bool = False) -> str:
    """On one line, cut in the middle: prompts and ids of one series often differ at the end."""
    line = " ".join(text.split())
    room = inches * 72 / size / (BOLD if bold else 1)
    if _fitting(line, room) == len(line):
        return line
    half = (room - _width("…")) / 2
    start, end = _fitting(line, half), len(line) - _fitting(line[::-1], half)
    return f"{line[:start].rstrip()}…{line[end:].lstrip()}"


def text_width(text: str, size: float) -> float:
    """In inches."""
    return sum(map(_width, " ".join(text.split()))) * size / 72


def _fitting(text: str, ems: float) -> int:
    return len(list(takewhile(lambda used: used <= ems, accumulate(map(_width, text)))))


@cache
def _width(character: str) -> float:
    """In ems, measured between two bars so that side bearings and spaces count."""
    font = FontProperties(family="DejaVu Sans", size=1)
    with_it, without = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return with_it - without
