"""A bar for each question, divided by the shares of its answers."""

from collections.abc import Mapping

import matplotlib
from matplotlib.figure import Figure

from analysis.figures.labels import shortened, text_width
from analysis.figures.style import INK, PALE, new_figure

CANNOT_ANSWER = "cannot answer"
BAR_WIDTH, SIZE = 5.6, 7  # inches, and points


def draw_distributions(counts: Mapping[str, Mapping[str, int]]) -> Figure:
    """By question, each answer's count from the lowest. Labels are written where they fit."""
    figure = new_figure(0.42 * len(counts) + 0.6)
    axes = figure.add_subplot()
    for row, own in enumerate(counts.values()):
        total, left, steps = sum(own.values()), 0.0, len(own) - (CANNOT_ANSWER in own)
        for step, (label, count) in enumerate(own.items()):
            share, depth = count / max(total, 1), 0.2 + 0.7 * step / max(steps - 1, 1)
            unable = label == CANNOT_ANSWER
            colour = PALE if unable else matplotlib.colormaps["Blues"](depth)
            axes.barh(row, share, 0.78, left, color=colour, edgecolor="white", linewidth=0.8)
            room = share * BAR_WIDTH - 0.04
            names = (label, label.partition(" · ")[0])
            if name := next((each for each in names if text_width(each, SIZE) < room), ""):
                text = f"{name}\n{share:.0%}" if room > text_width(f"{share:.0%}", SIZE) else name
                ink = "white" if depth > 0.6 and not unable else INK
                axes.text(left + share / 2, row, text, ha="center", va="center", size=SIZE,
                          color=ink, in_layout=False)  # fmt: skip
            left += share
    axes.set_yticks(range(len(counts)), [shortened(name, 1.2, 7.5) for name in counts])
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    axes.set(xlim=(0, 1), ylim=(len(counts) - 0.5, -0.5), xlabel="Share of the answers")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure
