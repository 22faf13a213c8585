"""A figure as its PNG and PDF files."""

import io
from collections.abc import Iterator

from analysis.figures.style import label_simulated, one_column, save_figure
from analysis.report.blocks import FigureBlock


def figure_files(block: FigureBlock, simulated: bool) -> dict[str, bytes]:
    def drawn(stem: str, *formats: str) -> Iterator[tuple[str, bytes]]:
        figure = block.draw()
        if simulated:
            label_simulated(figure)
        for file_format in formats:
            out = io.BytesIO()
            save_figure(figure, out, file_format)
            yield f"figures/{stem}.{file_format}", out.getvalue()

    files = dict(drawn(block.name, "png", "pdf"))
    if block.one_column:
        with one_column():
            files.update(drawn(f"{block.name}_column", "pdf"))
    return files
