"""A figure as its PNG and PDF files."""

import io

from analysis.figures.style import label_simulated, save_figure
from analysis.report.blocks import FigureBlock


def figure_files(block: FigureBlock, simulated: bool) -> dict[str, bytes]:
    figure = block.draw()
    if simulated:
        label_simulated(figure)
    files = {}
    for file_format in ("png", "pdf"):
        out = io.BytesIO()
        save_figure(figure, out, file_format)
        files[f"figures/{block.name}.{file_format}"] = out.getvalue()
    return files
