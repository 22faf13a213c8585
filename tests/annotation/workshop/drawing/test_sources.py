"""Each mistake in the sources gets its file, line and cause, and nothing is written."""

import pytest
from django.core.management import CommandError

from tests.drawn_sources import SQUARES, rect, run, snapshot, svg, write_sources

SCENE = "[scenes.a]\nbox = {}\n"
STIMULI = """
[stimuli]
S1 = { scene = "a", prompt = "a box" }
S2 = { scene = "a", prompt = "a box" }
"""


def refusal(folder, toml, files=SQUARES):
    before = snapshot(write_sources(folder, toml, files))
    with pytest.raises(CommandError) as error:
        run("draw_stimuli", folder)
    assert snapshot(folder) == before
    return str(error.value)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("boxx = {}", "boxx: there is no drawings/boxx.svg. Did you mean 'box'?"),
        ('box = { colour = "red" }', "box.colour: is not a key here. Did you mean 'color'?"),
        ('box = { color = "reddish" }', "box.color: must be a colour"),
        ('sofa = { color = "red" }', "sofa.color: changes what is painted with currentColor"),
        (
            'sofa = { recolor = { red = "tan" } }',
            "sofa.svg does not use #ff0000. Its colours: #0000ff",
        ),
        ("box = { at = [1] }", "box.at: must be a point"),
        ("box = { at = [1, nan] }", "box.at: Input should be"),
        ('box = { at = [1, "2"] }', "box.at: must be a number"),
        ("box = { scale = 0 }", "box.scale: Input should be greater than 0"),
        ("box = { scale = 2, width = 3 }", "box: takes only one of width, height and scale"),
        ("box = { at = [90, 10] }", "box: lies outside the picture, which is 40 by 30"),
        ('box = { hide = "lid" }', "has no part with the label or id 'lid'"),
        ("box = false", "box: is not in the scene that this one is made from"),
        ("box = [1, 2]", "box: must be an object"),
        ('from = "a"', "from: 'a' is itself made from this scene"),
        ('from = "b"', "from: there is no scene 'b'"),
        ("size = [5000, 10]", "size: Input should be less than or equal to 4096"),
    ],
)
def test_a_mistake_in_a_scene(tmp_path, line, message):
    said = refusal(tmp_path, f"[scenes.a]\n{line}{STIMULI}")
    assert said.startswith(f"{tmp_path}/scenes.toml, line 4, scenes.a.")
    assert message in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('S3 = { scene = "aa", prompt = "x" }', "line 9, stimuli.S3.scene: there is no scene 'aa'"),
        ('S3 = { scene = "a" }', "line 9, stimuli.S3.prompt: is required"),
        ('S3 = { scene = "a", prompt = " " }', "line 9, stimuli.S3.prompt: must not be empty"),
        ('"S 3" = { scene = "a", prompt = "x" }', "line 9, stimuli.S 3: cannot be an id"),
        ('S3 = { scene = "a", prompt = "x", objects = [] }', "objects: is worked out for you"),
        ('S3 = { scene = "a", prompt = "x", made = 2020-01-01 }', "made: must be text"),
        ('S3 = { scene = "a", prompt = "x", weight = nan }', "line 9, stimuli.S3.weight"),
        ('S3 = { scene = "a", prompt = "x", negated = { bax = true } }', "Did you mean 'box'?"),
        ('[pairs]\nP = { reference = "S1", test = "S9" }', "line 10, pairs.P.test: there is no"),
        ('[pairs]\nP = { reference = "S1", test = "S1" }', "pairs.P: names a stimulus twice"),
        ('[pairs]\nP = { reference = "S1", test = "S2" }', "must share their prompt or their"),
        ('[groups.G]\nprompt = "x"\nscenes = ["a"]', "line 9, groups.G: needs 2 to 9 members"),
        ('[groups.G]\nprompt = "x"\nscene = "a"', "needs either prompt and scenes, or"),
        ('[groups.G]\nprompt = "x"\nscenes = ["a", "z"]', "line 11, groups.G.scenes: there is no"),
        ('[scenes."../up"]\nbox = {}', "line 9, scenes.../up: cannot be an id"),
        ("[scenes.A]\nbox = {}", "is already the name of a scene"),
        ("[scene.b]", "line 9, scene: is not one of the tables"),
        ("S3 = {", "is not valid TOML"),
    ],
)
def test_a_mistake_elsewhere(tmp_path, text, message):
    assert message in refusal(tmp_path, SCENE + STIMULI + text)


@pytest.mark.parametrize(
    ("drawing", "message"),
    [
        (svg('<image href="photo.png"/>'), "line 2: <image> would read a picture"),
        (svg('<filter><feImage href="photo.png"/></filter>'), "line 2: <feImage> would read"),
        (svg('<use href="other.svg#a"/>'), "line 2: refers to something outside"),
        (svg(rect(0, 0, 1, 1, 'fill="url(other.svg#a)"')), "line 2: refers to something outside"),
        (svg('<style>@import "other.css";</style>'), "line 2: refers to something outside"),
        (svg("<text>A</text>"), "line 2: <text> would look different"),
        (svg("<script/>"), "line 2: <script> is a program"),
        ('<!DOCTYPE svg [<!ENTITY a SYSTEM "a.txt">]>' + svg("&a;"), "declares the entity 'a'"),
        (svg("<g>"), "line 3: is not valid SVG: mismatched tag"),
        (svg("<g>" * 100 + "</g>" * 100), "nests deeper than the limit of 100"),
        ("<html/>", "starts with <html>"),
        ("<svg/>", "has no size"),
        ("", "is not valid SVG"),
    ],
)
def test_a_drawing_that_is_refused(tmp_path, drawing, message):
    said = refusal(tmp_path, SCENE + STIMULI, {"drawings/box.svg": drawing})
    assert said.startswith(f"{tmp_path}/drawings/box.svg")
    assert message in said


def test_an_svg_scene_needs_labels(tmp_path):
    said = refusal(tmp_path, STIMULI, {"scenes/a.svg": svg(rect(0, 0, 5, 5))})
    assert "scenes/a.svg: has no object" in said


def test_mistakes_are_reported_together_and_once(tmp_path):
    toml = f'[scenes.a]\nboxx = {{}}\n[scenes.b]\nfrom = "a"\n{STIMULI}S3 = {{ scene = "a" }}'
    assert refusal(tmp_path, toml).startswith("2 problems:")


def test_an_id_in_two_files(tmp_path):
    said = refusal(tmp_path, SCENE + STIMULI, SQUARES | {"more.toml": SCENE})
    assert f"line 3, scenes.a: is also in {tmp_path}/more.toml" in said


def test_a_dataset_in_another_layout_is_left_alone(tmp_path):
    said = refusal(tmp_path, SCENE + STIMULI, SQUARES | {"metadata.csv": "file_name,prompt"})
    assert "metadata.csv: would be hidden" in said


def test_a_label_that_labelling_refuses_is_traced_to_its_entry(tmp_path):
    wrong = 'S3 = { scene = "a", prompt = "x", hypothetical_score = 9 }'
    said = refusal(tmp_path, f"label = true\n{SCENE}{STIMULI}{wrong}")
    assert "scenes.toml, line 10, stimuli.S3.hypothetical_score: 9 is not from 1 to 5" in said
