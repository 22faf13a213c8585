"""Images and masks, against areas and boxes worked out by hand."""

import json

import numpy as np
import pytest

from tests.drawn_sources import SQUARES, lines, mask, pixels, rect, run, svg, write_sources

STIMULUS = '\n[stimuli]\nS1 = { scene = "a", prompt = "a box" }'
RED, BLUE, WHITE = [255, 0, 0], [0, 0, 255], [255, 255, 255]


@pytest.fixture
def draw(tmp_path):
    def draw(toml, files=SQUARES):
        run("draw_stimuli", write_sources(tmp_path, toml + STIMULUS, files))
        return [(o["label"], o["area"], o["bbox"]) for o in lines(tmp_path)[0]["objects"]]

    return draw


@pytest.fixture
def draw_svg(draw):
    return lambda body: draw("", {"scenes/a.svg": svg(body, 40, 30)})


@pytest.fixture
def color_at(tmp_path):
    return lambda x, y: pixels(tmp_path / "data/images/a.png")[y, x].tolist()


def box(body):
    return f'<g data-label="box">{body}</g>'


def test_the_later_object_hides_the_earlier_in_image_and_mask_alike(draw, tmp_path):
    found = draw("[scenes.a]\nbox = { at = [10, 15] }\nsofa = { at = [16, 18] }")
    assert found == [("box", 100 - 4 * 7, [5, 5, 10, 10]), ("sofa", 100, [11, 8, 10, 10])]
    expected = np.zeros((30, 40), int)
    expected[5:15, 5:15], expected[8:18, 11:21] = 1, 2
    assert (mask(tmp_path, "a") == expected).all()
    assert (pixels(tmp_path / "data/images/a.png") == np.array([WHITE, RED, BLUE])[expected]).all()


def test_a_layer_overrules_the_order(draw):
    found = draw("[scenes.a]\nbox = { at = [10, 15], layer = 1 }\nsofa = { at = [16, 18] }")
    assert [(label, area) for label, area, _ in found] == [("sofa", 72), ("box", 100)]


@pytest.mark.parametrize(
    ("keys", "area", "bbox"),
    [
        ("", 24, [15, 13, 6, 4]),
        ("at = [20, 20]", 24, [15, 16, 6, 4]),
        ("at = [20, 20], flip = true", 24, [19, 16, 6, 4]),
        ("at = [20, 20], scale = 2", 96, [10, 12, 12, 8]),
        ("at = [20, 20], width = 20", 96, [10, 12, 12, 8]),
        ("at = [20, 20], height = 8", 96, [10, 12, 12, 8]),
        ("at = [20, 20], rotate = 90", 24, [20, 15, 4, 6]),
        ("at = [2, 2]", 6, [0, 0, 3, 2]),
        ("at = [20.4, 20.6]", 24, [15, 17, 6, 4]),
    ],
)
def test_placing(draw, keys, area, bbox):
    left_part = {"drawings/box.svg": svg(rect(0, 0, 6, 4), 10, 4)}
    assert draw(f"[scenes.a]\nbox = {{ {keys} }}", left_part) == [("box", area, bbox)]


def test_an_anchor_and_a_size_apart_from_the_view_box(draw):
    drawing = f'<svg width="8" height="8" viewBox="-2 -2 4 4" data-anchor="0 0">{rect(0, 0, 9, 9)}'
    found = draw("[scenes.a]\nbox = { at = [10, 10] }", {"drawings/box.svg": f"{drawing}</svg>"})
    assert found == [("box", 16, [10, 10, 4, 4])]


def test_a_pixel_is_in_a_curved_shape_when_its_centre_is(draw_svg, tmp_path):
    draw_svg(box('<circle cx="20" cy="15" r="12" style="shape-rendering: geometricPrecision"/>'))
    y, x = np.mgrid[:30, :40] + 0.5
    beyond_edge = np.hypot(x - 20, y - 15) - 12
    ids = mask(tmp_path, "a")
    assert set(ids[beyond_edge < -0.25]) == {1}
    assert set(ids[beyond_edge > 0.25]) == {0}
    assert len(np.unique(pixels(tmp_path / "data/images/a.png"))) > 2  # the image stays smooth


GRADIENT = (
    '<linearGradient id="g"><stop stop-color="{0}"/><stop offset="1" stop-color="{0}"/>'
    "</linearGradient>"
)
DROP_SHADOW = '<filter id="f" width="3" height="3"><feDropShadow dx="6" stdDeviation="1"/></filter>'


@pytest.mark.parametrize(
    ("definitions", "paint", "area", "bbox"),
    [
        ("", 'opacity="0.3"', 100, [10, 10, 10, 10]),
        (GRADIENT.format("red"), 'fill="url(#g)"', 100, [10, 10, 10, 10]),
        ("", 'stroke="blue" stroke-width="4"', 14 * 14, [8, 8, 14, 14]),
        ("", 'fill="none" stroke="blue" stroke-width="2"', 12 * 12 - 8 * 8, [9, 9, 12, 12]),
        (DROP_SHADOW, 'style="filter: url(#f)"', 100, [10, 10, 10, 10]),
        (f'<clipPath id="c">{rect(0, 0, 13, 30)}</clipPath>', 'clip-path="url(#c)"', 30, None),
    ],
)
def test_paint_never_leaks_into_the_ids(draw_svg, definitions, paint, area, bbox):
    found = draw_svg(definitions + box(rect(10, 10, 10, 10, paint)))
    assert found == [("box", area, bbox or [10, 10, 3, 10])]


@pytest.mark.parametrize("mark", ['class="soft shadow"', 'data-shadow=""'])
def test_a_shadow_shows_and_leaves_its_pixels_to_the_floor(draw_svg, color_at, mark):
    floor = rect(0, 20, 40, 10, 'data-label="floor" data-stuff="" fill="white"')
    found = draw_svg(floor + box(rect(5, 22, 30, 6, mark) + rect(10, 15, 10, 10)))
    assert found == [("floor", 400 - 50, [0, 20, 40, 10]), ("box", 100, [10, 15, 10, 10])]
    assert color_at(30, 25) == [0, 0, 0]


def test_a_shadow_can_be_left_out(draw, color_at):
    drawing = svg(rect(0, 0, 5, 10) + rect(5, 0, 5, 10, 'class="shadow"'))
    draw("[scenes.a]\nbox = { at = [5, 10], shadow = false }", {"drawings/box.svg": drawing})
    assert (color_at(2, 2), color_at(7, 2)) == (RED, WHITE)


def test_an_unlabelled_shape_hides_an_object_unless_it_is_a_haze(draw_svg):
    covers = rect(0, 0, 4, 30, "") + rect(0, 0, 40, 30, 'opacity="0.3"')
    assert draw_svg(box(rect(0, 0, 10, 10)) + covers) == [("box", 60, [4, 0, 6, 10])]


def test_an_object_between_the_parts_of_another(draw_svg):
    cat = rect(5, 0, 10, 10, 'data-label="cat"')
    found = draw_svg(box(rect(0, 5, 20, 10) + cat + rect(0, 8, 20, 7)))
    assert found == [("box", 200 - 30, [0, 5, 20, 10]), ("cat", 80, [5, 0, 10, 8])]


def test_each_use_of_a_labelled_shape_is_an_instance(draw_svg):
    original = f'<g id="one" data-label="box">{rect(0, 0, 4, 4)}</g>'
    old_style = '<use xmlns:l="http://www.w3.org/1999/xlink" l:href="#one" x="20"/>'
    found = draw_svg(f'{original}<use href="#one" x="10"/>{old_style}')
    assert found == [("box", 16, [x, 0, 4, 4]) for x in (0, 10, 20)]


def test_drawings_may_share_ids_and_class_names(draw, color_at):
    def drawing(color, width):
        clip = f'<clipPath id="c">{rect(0, 0, width, 10)}</clipPath>'
        style = f"<style>.a {{ fill: url(#g) }} .b {{ fill: {color} }}</style>"
        shapes = rect(0, 0, 10, 5, 'class="a"') + rect(0, 5, 10, 5, 'class="b"')
        return svg(f'{GRADIENT.format(color)}{clip}{style}<g clip-path="url(#c)">{shapes}</g>')

    files = {"drawings/box.svg": drawing("red", 3), "drawings/sofa.svg": drawing("blue", 7)}
    found = draw("[scenes.a]\nbox = { at = [5, 10] }\nsofa = { at = [25, 10] }", files)
    assert [area for _, area, _ in found] == [30, 70]
    assert [color_at(x, y) for x in (1, 21) for y in (1, 8)] == [RED, RED, BLUE, BLUE]


def test_recolouring_reaches_attributes_styles_and_sheets(draw, color_at):
    paints = ['fill="#F00"', 'style="fill:red"', 'class="a"', 'fill="currentColor"', 'fill="white"']
    shapes = "".join(rect(2 * i, 0, 2, 10, paint) for i, paint in enumerate(paints))
    files = {"drawings/box.svg": svg("<style>.a{fill:rgb(255,0,0)}</style>" + shapes)}
    draw('[scenes.a]\nbox = { at = [5, 10], color = "lime", recolor = { red = "blue" } }', files)
    assert [color_at(x, 0) for x in range(0, 10, 2)] == [BLUE, BLUE, BLUE, [0, 255, 0], WHITE]


def test_a_scene_made_from_another_adds_removes_and_changes(draw):
    found = draw(
        '[scenes.a]\nfrom = "base"\nsofa = false\nbox = { height = 4 }\n'
        'crate = { drawing = "box", label = "crate", at = [[25, 10], [35, 30]] }\n'
        "[scenes.base]\nbox = { at = [10, 20], scale = 2 }\nsofa = {}"
    )
    assert found == [
        ("box", 16, [8, 16, 4, 4]),
        ("crate", 100, [20, 0, 10, 10]),
        ("crate", 100, [30, 20, 10, 10]),
    ]


def test_a_scene_made_from_an_svg_file_hides_one_of_its_objects(draw):
    desk = svg(box(rect(0, 0, 5, 5)) + rect(2, 0, 9, 9, 'data-label="lamp"'), 20, 10)
    found = draw('[scenes.a]\nfrom = "desk"\ndesk = { hide = "lamp" }', {"scenes/desk.svg": desk})
    assert found == [("box", 25, [0, 0, 5, 5])]


def test_regions_merge_and_the_segments_file_says_it_all(draw, tmp_path):
    files = SQUARES | {"drawings/long_grass.svg": svg(rect(0, 0, 10, 10), extra='data-stuff=""')}
    placed = 'long_grass = { at = [[5, 30], [35, 30]] }\nbox = { attributes = { state = "wet" } }'
    draw(f"[scenes.a]\n{placed}", files)
    grass, wet = json.loads((tmp_path / "segmentation/a.json").read_text())["segments_info"]
    assert grass == {
        "id": 1,
        "category_id": 1,
        "category": "long grass",
        "isthing": 0,
        "bbox": [0, 20, 40, 10],
        "area": 200,
        "attributes": {},
    }
    assert (wet["isthing"], wet["attributes"]) == (1, {"state": "wet"})
    assert lines(tmp_path)[0]["objects"][1]["attributes"] == '{"state": "wet"}'
    assert json.loads((tmp_path / "segmentation/categories.json").read_text()) == [
        {"id": 1, "name": "long grass", "isthing": 0},
        {"id": 2, "name": "box", "isthing": 1},
    ]


def test_a_covered_object_is_reported_and_has_no_segment(tmp_path):
    said = run(
        "draw_stimuli", write_sources(tmp_path, f"[scenes.a]\nbox={{}}\nsofa={{}}{STIMULUS}")
    )
    assert "line 4, scenes.a.box: cannot be seen" in said
    assert [own["label"] for own in lines(tmp_path)[0]["objects"]] == ["sofa"]


def test_more_than_255_objects_keep_their_own_ids(draw_svg, tmp_path):
    dots = (rect(i % 40, i // 40, 1, 1, 'data-label="dot"') for i in range(300))
    assert len(draw_svg("".join(dots))) == 300
    assert mask(tmp_path, "a").ravel()[:301].tolist() == [*range(1, 301), 0]


def test_a_file_as_an_editor_saves_it(draw):
    saved = (
        '\ufeff<?xml version="1.0" encoding="UTF-8"?>\r\n<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1'
        '//EN" "svg11.dtd">\r\n<svg xmlns="http://www.w3.org/2000/svg" xmlns:ed="urn:editor" '
        'width="0.25in" height="18pt" viewBox="0,0,2,2" ed:version="1"><ed:view><ed:grid/>'
        f'</ed:view><title>Box</title><g ed:layer="1">{rect(0, 0, 1, 2)}</g></svg>'
    )
    assert draw("", {"scenes/a.svg": saved.replace("<g ", '<g data-label="box" ')}) == [
        ("box", 12 * 24, [0, 0, 12, 24])
    ]
