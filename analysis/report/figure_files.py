"""A figure as its PNG and PDF files."""

import io

from matplotlib.figure import Figure

from analysis.figures.style import (
    COLUMN_HEIGHT,
    COLUMN_WIDTH,
    label_simulated,
    one_column,
    save_figure,
)
from analysis.report.blocks import FigureBlock


def figure_files(block: FigureBlock, simulated: bool) -> dict[str, bytes]:
    """At the width of two columns, and as a PDF for one column if it fits into one."""
    files = _saved(block.draw(), block.name, ("png", "pdf"), simulated)
    with one_column():
        narrow = block.draw()
    if narrow.get_figwidth() <= COLUMN_WIDTH and narrow.get_figheight() <= COLUMN_HEIGHT:
        files |= _saved(narrow, f"{block.name}_column", ("pdf",), simulated)
    return files


def _saved(
    figure: Figure, stem: str, formats: tuple[str, ...], simulated: bool
) -> dict[str, bytes]:
    if simulated:
        label_simulated(figure)
    files = {}
    for file_format in formats:
        out = io.BytesIO()
        save_figure(figure, out, file_format)
        files[f"figures/{stem}.{file_format}"] = out.getvalue()
    return files
