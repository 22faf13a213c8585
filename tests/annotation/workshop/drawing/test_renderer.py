import sys

import pytest
from django.core.management import CommandError

from annotation.workshop.drawing import renderer
from tests.drawn_sources import mask, rect, run, svg, write_sources

TWO_SCENES = """
[scenes.b]
from = "a"
[stimuli]
S1 = { scene = "a", prompt = "a box" }
S2 = { scene = "b", prompt = "a box" }
"""
NOISE = '<filter id="x"><feTurbulence baseFrequency="0.1" numOctaves="100000000"/></filter>'
# 30,000 pixels a side are 3.6 GB, which a machine might well grant.
TILE = '<pattern id="x" width="30000" height="30000" patternUnits="userSpaceOnUse">{}</pattern>'


def draw(folder, definition, paint):
    body = definition + rect(0, 0, 40, 30, f'data-label="box" {paint}')
    run("draw_stimuli", write_sources(folder, TWO_SCENES, {"scenes/a.svg": svg(body, 40, 30)}))


def test_a_slow_filter_is_refused_once_and_the_next_drawing_works(tmp_path, monkeypatch):
    renderer.render_png.cache_clear()
    monkeypatch.setattr(renderer, "MAX_SECONDS", 0.3)
    with pytest.raises(CommandError, match=r"a\.svg: takes longer .* limit of 0\.3 seconds"):
        draw(tmp_path, NOISE, 'filter="url(#x)"')
    assert renderer.render_png.cache_info().misses == 1
    assert not (tmp_path / "data").exists()
    monkeypatch.undo()
    draw(tmp_path, "", 'fill="#123457"')
    assert (mask(tmp_path, "b") == 1).all()


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited only on Linux")
def test_a_huge_pattern_is_refused(tmp_path):
    with pytest.raises(CommandError, match=r"a\.svg: crashes the renderer, .* limited to 2 GB"):
        draw(tmp_path, TILE.format(rect(0, 0, 9, 9)), 'fill="url(#x)"')
