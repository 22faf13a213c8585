"""Log-worths of every group's members, in columns that share one scale."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.figures.labels import shortened
from analysis.figures.style import BLUE, GREY, PAGE_WIDTH, PALE, new_figure
from analysis.findings.groups import GroupFinding

MOST_ROWS = 180
ROW_HEIGHT, MOST_HEIGHT = 0.16, 9.4  # inches
LABEL_SHARE = 0.56  # of a column's width
ONE_COLUMN_ROWS = 24


def fitting_groups(groups: Sequence[GroupFinding]) -> list[GroupFinding]:
    """As many as fit a page: a row for each group's name and one for each member."""
    used = accumulate(len(group.members) + 1 for group in groups)
    return [group for group, rows in zip(groups, used, strict=True) if rows <= MOST_ROWS]


def draw_worths(groups: Sequence[GroupFinding]) -> Figure:
    used = np.cumsum([len(group.members) + 1 for group in groups])
    columns = [groups]
    if used[-1] > ONE_COLUMN_ROWS and len(groups) > 1:
        cut = int(np.abs(used[:-1] - used[-1] / 2).argmin()) + 1
        columns = [groups[:cut], groups[cut:]]
    rows = max(sum(len(group.members) + 1 for group in column) for column in columns)
    row_height = min(ROW_HEIGHT, MOST_HEIGHT / rows)
    worths = [member.log_worth for group in groups for member in group.members]
    reach = 1.05 * max(abs(end or 0) for worth in worths for end in (worth.low, worth.high))
    figure = new_figure(rows * row_height + 0.6)
    for axes, column in zip(
        figure.subplots(1, len(columns), squeeze=False)[0], columns, strict=True
    ):
        _draw_column(axes, column, reach, rows)
        _label_column(axes, column, PAGE_WIDTH / len(columns) - 0.15, min(7.5, row_height * 58))
    return figure


def _draw_column(axes: Axes, groups: Sequence[GroupFinding], reach: float, rows: int) -> None:
    points, joined, top = [], [], 0
    for group in groups:
        for row, member in enumerate(group.members, top + 1):
            worth = member.log_worth
            points.append((row, worth.value, worth.low, worth.high))
        joined += [False, *(not step.distinguishable for step in group.contrasts)]
        top += len(group.members) + 1
    y, value, low, high = np.array(points, dtype=float).T
    lower = np.flatnonzero(joined)
    ends = np.column_stack([lower - 1, lower, lower])
    gap = np.array([0, 0, np.nan])
    axes.plot((value[ends] + gap).ravel(), y[ends].ravel(), color=GREY, linewidth=0.8)
    axes.vlines(0 * y, y - 0.5, y + 0.5, color=PALE, linewidth=0.8, zorder=0)
    axes.hlines(y, low, high, color=BLUE, linewidth=1)
    axes.plot(value, y, "o", color=BLUE, markersize=3)
    # The labels lie inside the axes, left of the scale, which spares the layout measuring them.
    axes.set(xlim=(reach - 2 * reach / (1 - LABEL_SHARE), reach), ylim=(rows, -0.7), yticks=[])
    ticks = np.asarray(MaxNLocator(4, steps=[1, 2, 5]).tick_values(-reach, reach))
    axes.set_xticks(ticks[np.abs(ticks) <= reach])
    axes.spines["left"].set_visible(False)
    axes.spines["bottom"].set_bounds(-reach, reach)
    axes.set_xlabel("Log-worth", x=(1 + LABEL_SHARE) / 2)


def _label_column(axes: Axes, groups: Sequence[GroupFinding], width: float, size: float) -> None:
    lines = []
    for group in groups:
        name = shortened(group.group_id, width - 0.8, size, bold=True)
        lines.append((0.0, f"{name}{' †' if group.penalty else ''}  (n = {group.n:,})", "bold"))
        room = width * (LABEL_SHARE - 0.03)
        lines += [(0.02, shortened(member.name, room, size), "normal") for member in group.members]
    across = axes.get_yaxis_transform()
    for row, (x, text, weight) in enumerate(lines):
        axes.text(x, row + 0.3, text, transform=across, size=size, weight=weight, in_layout=False)
