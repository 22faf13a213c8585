import io
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from django.core.management import CommandError, call_command
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from analysis.figures.style import PNG_DPI, house_style
from analysis.inspection.sheet import draw_sheet
from analysis.inspection.views import find_view, load_panel
from annotation.files.fileset import open_files
from annotation.files.masks.panoptic import encode_ids
from annotation.files.tables.write import jsonl_bytes
from annotation.importers.read import read_dataset
from tests.published_shape import write_published_shape


def run(*args):
    out = io.StringIO()
    call_command("visualize", *map(str, args), stdout=out, stderr=out)
    return out.getvalue()


def one_image(folder, ids=None, objects=(), prompt="a cat, with no dog"):
    Image.new("RGB", (90, 60) if ids is None else ids.shape[::-1], "grey").save(folder / "cat.png")
    entries = [
        {
            "segment_id": number,
            "label": label,
            "mentioned": label in prompt,
            "negated": label == "dog",
        }
        for number, label in enumerate(objects, 1)
    ]
    row = {"file_name": "cat.png", "prompt": prompt, "objects": entries}
    (folder / "metadata.jsonl").write_bytes(jsonl_bytes([row]))
    if ids is not None:
        (folder / "segmentation").mkdir()
        (folder / "segmentation/cat.png").write_bytes(encode_ids(ids))
    return read_dataset(open_files(folder))


def drawn(dataset, view_id):
    figure = Figure(dpi=PNG_DPI)
    with house_style():
        draw_sheet(figure, find_view(dataset, view_id))
        FigureCanvasAgg(figure).draw()
    return figure


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = write_published_shape(tmp_path_factory.mktemp("published"))
    return folder, read_dataset(open_files(folder))


def test_the_three_standings_differ_by_colour_and_by_more(tmp_path):
    thirds = np.repeat([[1, 2, 3]], 30, axis=1).repeat(60, axis=0)
    masks = drawn(one_image(tmp_path, thirds, ["cat", "mug", "dog"]), "cat").axes[1]
    pixels = masks.images[0].get_array().astype(int)
    green, orange, purple = (pixels[5, x * pixels.shape[1] // 6] for x in (1, 3, 5))
    assert green[1] > green[2] > green[0]
    assert orange[0] > orange[1] > orange[2]
    assert purple[2] > purple[0] > purple[1]
    assert {text.get_text() for text in masks.texts} == {"✓ cat", "+ mug", "✕ dog"}
    assert len({str(own.get_linestyle()) for own in masks.collections if not own.filled}) == 3
    assert [own.hatches for own in masks.collections if own.filled] == [["xxxx"]]


def test_labels_never_overlap_and_those_left_out_are_counted(tmp_path):
    crowd = np.zeros((60, 90), dtype=int)
    crowd[25:35, 40:46] = np.arange(1, 61).reshape(10, 6)
    figure = drawn(one_image(tmp_path, crowd, [f"Wide thing {n}" for n in range(60)]), "cat")
    masks = figure.axes[1]
    boxes = [text.get_bbox_patch().get_window_extent() for text in masks.texts]
    assert len(boxes) > 12
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(masks.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert f"{60 - len(boxes)} labels left out" in [text.get_text() for text in figure.texts]


def test_a_long_prompt_stays_on_the_page_and_needs_no_masks(tmp_path):
    figure = drawn(one_image(tmp_path, prompt="a $5 \\frac{ cat$ " * 80 + "W" * 300), "cat")
    assert len(figure.axes) == 1
    assert all(text.get_window_extent().x1 < figure.bbox.x1 for text in figure.texts)


def test_a_pair_shows_every_member_from_its_reference_on(published):
    _, dataset = published
    pair = max(dataset.pairs, key=lambda pair: len(pair.members))
    headings = [member.heading for member in find_view(dataset, pair.pair_id.lower()).members]
    assert headings[0].startswith("reference")
    assert sorted(headings) == sorted(f"{own.role} · {own.sample_id}" for own in pair.members)


def test_a_member_that_is_only_ranked_has_its_mentions_worked_out(tmp_path):
    one_image(tmp_path, np.array([[1, 2]]), ["cat", "dog"])
    segments = [{"id": 1, "category": "cat"}, {"id": 2, "category": "dog"}]
    (tmp_path / "segmentation/cat.json").write_bytes(jsonl_bytes([{"segments_info": segments}]))
    members = [{"sample_id": "cat"}, {"image_id": "cat", "prompt": "two dogs"}]
    (tmp_path / "groups").mkdir()
    group = {"group_id": "G", "axis": "prompt", "members": members}
    (tmp_path / "groups/groups.jsonl").write_bytes(jsonl_bytes([group]))
    dataset = read_dataset(open_files(tmp_path))
    panels = [load_panel(dataset, member) for member in find_view(dataset, "G").members]
    assert [[own.standing for own in panel.objects.values()] for panel in panels] == [
        ["mentioned", "negated"],
        ["unmentioned", "mentioned"],
    ]


def test_both_ways_to_name_the_dataset(published, tmp_path):
    folder, dataset = published
    run(folder, dataset.groups[0].group_id, "--out", tmp_path / "group.png")
    run(dataset.stimuli[0].sample_id, "--dataset", folder, "--out", tmp_path / "one.pdf")
    assert Image.open(tmp_path / "group.png").width > 1000
    assert (tmp_path / "one.pdf").read_bytes().startswith(b"%PDF")


def test_the_list_has_every_id(published):
    folder, dataset = published
    listed = [line.split()[0] for line in run(folder, "--list").splitlines()]
    others = [pair.pair_id for pair in dataset.pairs] + [own.group_id for own in dataset.groups]
    assert listed == [*dataset.by_id, *others]


def test_without_a_display_it_saves_and_never_over_the_stimulus(tmp_path, monkeypatch):
    matplotlib.use("agg")
    one_image(tmp_path)
    stimulus = (tmp_path / "cat.png").read_bytes()
    monkeypatch.chdir(tmp_path)
    assert run("cat").endswith("is saved instead.\nWrote cat-2.png.\n")
    assert (tmp_path / "cat.png").read_bytes() == stimulus


def test_with_a_display_it_shows_a_window_and_saves_nothing(tmp_path, monkeypatch):
    matplotlib.use("agg")
    pyplot.close(pyplot.figure())  # loads the backend, which is then passed off as interactive
    shown = []
    monkeypatch.setattr(FigureCanvasAgg, "required_interactive_framework", "tk")
    monkeypatch.setattr(pyplot, "show", lambda: shown.append(pyplot.gcf().texts[0].get_text()))
    one_image(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert run("cat") == ""
    assert shown == ["cat"]


def test_outside_a_dataset_the_demo_is_used(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = run("--list")
    assert "bundled demo" in said
    assert said.count(" stimulus ") >= 120


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["cta"], "Did you mean 'cat'"),
        (["cat", "--out", "cat.txt"], r"must end in \.png"),
        ([], "Give one ID"),
    ],
)
def test_mistakes(tmp_path, args, message):
    one_image(tmp_path)
    with pytest.raises(CommandError, match=message):
        run(*args, "--dataset", tmp_path)
