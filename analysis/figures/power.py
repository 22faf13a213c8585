"""The chance of each verdict by annotators per list, a panel for each kind of pair."""

from collections import Counter

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.figures.style import FAMILIES, GREY, INK, legend_columns, new_panels
from analysis.power.curve import Power
from analysis.power.text import kind_label
from annotation.errors import counted


def draw_power(power: Power) -> Figure:
    kinds, pairs = list(power.curve[0].by_kind), Counter(power.kinds.values())
    sizes = [point.per_list for point in power.curve]
    figure, panels = new_panels(len(kinds), 2.9, 2.2 + 2.2 * len(kinds), sharey=True)
    for kind, panel in zip(kinds, panels, strict=True):
        for family, (colour, marker) in FAMILIES.items():
            chances = [point.by_kind[kind][family] for point in power.curve]
            panel.plot(sizes, chances, color=colour, marker=marker, ms=3, label=family)
        panel.axhline(power.target, color=INK, lw=0.7, ls="--", label="power wanted")
        panel.axvline(power.planned, color=GREY, lw=0.8, ls=":", label="planned")
        name, _, change = kind_label(kind, power.margin).partition(" (")
        panel.set_title(f"{name.capitalize()}: {counted(pairs[kind], 'pair')}\n({change}", size=7.5)
        panel.set(xlim=(0, None), ylim=(-0.03, 1.04), xlabel="Annotators per list")
        panel.grid(axis="y")
    panels[0].set_ylabel("Chance of the verdict")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    handles, labels = panels[0].get_legend_handles_labels()
    columns = legend_columns(5 if len(kinds) > 1 else 3)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    return figure
