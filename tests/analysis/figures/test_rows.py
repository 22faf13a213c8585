from itertools import combinations

import pytest

from analysis.figures.labels import shortened
from analysis.figures.rows import Band, Row, bands_that_fit, draw_rows
from analysis.figures.style import house_style
from analysis.stats.estimate import Estimate


@pytest.mark.parametrize("count", [1, 30])
def test_long_labels_keep_clear_of_each_other_and_of_the_scale(count):
    rows = [Row(f"{'WIDE $prompt$ ' * 20}{n}", Estimate(1, 0, 2), " (1,000)") for n in range(5)]
    with house_style():
        figure, columns = draw_rows([Band("W" * 200, rows, " (n = 60)")] * count, (0, 2), "Rating")
        figure.draw_without_rendering()
        for axes, _, _ in columns:
            boxes = [text.get_window_extent().padded(-1) for text in axes.texts]
            scale_starts = axes.transData.transform((0, 0))[0]
            assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
            assert all(box.x1 < axes.bbox.x1 for box in boxes[::6])
            assert all(box.x1 < scale_starts for n, box in enumerate(boxes) if n % 6)


def test_a_page_holds_thirty_groups_of_five():
    assert bands_that_fit([5] * 40) == 30


def test_text_is_cut_in_the_middle():
    assert shortened("a cat\non a mat", 2, 8) == "a cat on a mat"
    start, end = shortened("a woman on a chair next to a window with two cats", 1.2, 8).split("…")
    assert (start[:7], end[-8:]) == ("a woman", "two cats")
