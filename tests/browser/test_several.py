"""Several questions on one screen, and the images beside the stimulus."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser import studies
from tests.browser.test_screens import audit

pytestmark = pytest.mark.browser

RICH = """
questions = [
  { name = "style", text = "Is it pleasing?" },
  { name = "artifacts", type = "marks", text = "Is any part implausible?" },
  { name = "misaligned", type = "marks", text = "Is any part wrong?", cannot_answer = true },
  { name = "missing", type = "words", text = "Which words are wrong?", cannot_answer = true },
  { name = "why", type = "text", text = "Anything else?", required = false },
]
"""
BLIND = """
lossless = true
image_size = 2000
questions = [
  { name = "match", text = "Does it match?" },
  { name = "appeal", text = "Is it appealing?", show_prompt = false },
  { name = "realism", text = "Does it look real?", show_prompt = false },
]
"""
TABLE = '[[questions]]\nname = "dsg"\ntype = "choice"\ntable = "table.csv"\ntext = "Look for these"'


def answers(site, visitor, study, count):
    visitor.wait_until_stored(count)
    return [value["answers"] for _, value in sorted(site.answers(visitor, study).items())]


def test_two_ratings_beside_a_source_image(site, edits, visit, axe):
    visitor = visit("keyboard").start(site.add("edits", edits, studies.TWO_RATINGS))
    page = visitor.page
    assert visitor.colours()[0] == "cyan"
    expect(page.locator("figcaption")).to_have_text(["Source image", "Image to judge"])
    visitor.type_keys("2 Enter")
    expect(page.locator(".nudge")).to_have_text("Choose a rating first")
    audit(visitor, axe)
    visitor.type_keys("3 Enter")

    visitor.is_at(2)
    visitor.type_keys("1 x ArrowUp 3 Enter")
    visitor.is_at(3)
    visitor.use(page.get_by_role("button", name="Enlarge: Image to judge"))
    visitor.press("Zoom in")
    where = page.locator("#enlarged img").bounding_box()
    visitor.press("Next image, at the same spot")
    expect(page.locator("#enlarged img")).to_have_attribute("alt", "Source image")
    assert page.locator("#enlarged img").bounding_box() == where
    audit(visitor, axe)
    visitor.type_keys("Escape")
    visitor.by = "mouse"
    for text, label in (("natural", "Cannot answer"), ("natural", "No"), ("follow", "Partly")):
        visitor.use(visitor.question(text).get_by_role("radio", name=label).first)
    visitor.confirm()
    assert answers(site, visitor, "edits", 3) == [
        {"sc": {"value": 0.5}, "pq": {"value": 1}},
        {"sc": {"value": 1}, "pq": {"cannot_answer": True}},
        {"sc": {"value": 0.5}, "pq": {"value": 0}},
    ]
    assert [each.post_data_json["changes"] for each in visitor.sent("PUT", "/answers/")] == [
        0,
        1,
        1,
    ]


def test_two_kinds_of_point_words_and_text_outlast_a_reload(site, edits, visit, axe):
    visitor = visit("touch").start(site.add("rich", edits, RICH))
    page = visitor.page

    def tap_image(x, y):
        box = page.locator(".judged img").bounding_box()
        page.touchscreen.tap(box["x"] + x * box["width"], box["y"] + y * box["height"])

    visitor.choose(4)
    for text, place in (("implausible", (0.2, 0.2)), ("part wrong", (0.7, 0.3))):
        visitor.use(visitor.question(text).get_by_role("radio", name="Yes"))
        tap_image(*place)
    visitor.use(page.get_by_text("Is any part implausible?").last)
    tap_image(0.4, 0.7)
    visitor.use(page.get_by_role("checkbox", name="field"))
    page.get_by_role("textbox", name="Anything else?").fill("half a sen")
    page.reload()
    visitor.is_at(1)
    expect(page.locator(".dot")).to_have_count(3)
    audit(visitor, axe)
    visitor.confirm()

    visitor.is_at(2)
    visitor.type_keys("5 2 Space Enter x ArrowRight Space ArrowRight Space Enter x 1 Enter")
    visitor.is_at(3)
    visitor.type_keys("1 n 1 ArrowRight Space n Enter")
    first, second, third = answers(site, visitor, "rich", 3)

    def points(name):
        return [(round(mark["x"], 1), round(mark["y"], 1)) for mark in first[name]["marks"]]

    assert (points("artifacts"), points("misaligned")) == ([(0.2, 0.2), (0.4, 0.7)], [(0.7, 0.3)])
    assert (first["missing"], first["why"]) == ({"words": [2]}, {"text": "half a sen"})
    assert second == {
        "style": {"value": 5},
        "artifacts": {"problem": True, "marks": [{"x": 0.5, "y": 0.5}]},
        "misaligned": {"cannot_answer": True},
        "missing": {"words": [0, 1]},
        "why": {"text": "x1"},
    }
    assert (third["missing"], third["why"]) == ({"words": []}, {"text": ""})


def test_the_prompt_comes_after_the_questions_without_it(site, visit, axe, tmp_path):
    folder = studies.write_edits(tmp_path, ["red"])
    Image.new("RGB", (1800, 1350), "red").save(folder / "data/images/red.png")
    visitor = visit("keyboard").start(site.add("blind", folder, BLIND))
    page = visitor.page
    visitor.press("Enlarge: Image to judge")
    assert page.locator("#enlarged img").bounding_box()["width"] == 1800
    visitor.type_keys("Escape 1 2 ArrowUp 4")
    page.reload()
    visitor.is_at(1)
    assert "field" not in page.locator("main").inner_text()
    expect(visitor.question("match")).to_be_hidden()
    audit(visitor, axe)
    visitor.press("Show the description")
    visitor.sees("make the field red")
    page.reload()
    visitor.sees("make the field red")
    expect(visitor.question("appealing").get_by_role("radio").first).to_be_disabled()
    audit(visitor, axe)
    visitor.type_keys("ArrowUp 5 Enter")
    assert answers(site, visitor, "blind", 1) == [
        {"appeal": {"value": 4}, "realism": {"value": 2}, "match": {"value": 5}}
    ]


def test_a_table_of_questions_scrolls_under_an_image_that_stays(site, visit, axe, tmp_path):
    rows = [f"make the field red,{n},Is there a thing number {n}?,,yes" for n in range(1, 24)]
    rows.append("make the field red,24,Which colour is it?,red|green|blue|a dull sort of grey,red")
    header = "prompt,question_id,question,choices,answer"
    (site.folder / "table.csv").write_text("\n".join([header, *rows]))
    link = site.add("table", studies.write_edits(tmp_path, ["red"]), TABLE)
    visitor = visit("keyboard", viewport={"width": 360, "height": 560}).start(link)
    page = visitor.page
    expect(page.get_by_text("Look for these")).to_have_count(1)
    for number in range(1, 24):
        expect(visitor.question(f"number {number}?")).to_be_in_viewport(ratio=0.95)
        visitor.type_keys(str(number % 2 + 1))
    expect(page.locator(".judged img")).to_be_in_viewport(ratio=0.99)
    audit(visitor, axe)
    visitor.type_keys("4 Enter")
    [given] = answers(site, visitor, "table", 1)
    assert given == {f"dsg.{n}": {"choice": n % 2 if n < 24 else 3} for n in range(1, 25)}


def test_two_rankings_share_their_images(site, plain_dataset, visit):
    questions = """questions = [
      { name = "match", type = "ranking", text = "By match" },
      { name = "looks", type = "ranking", text = "By looks" },
    ]"""
    visitor = visit("keyboard")
    visitor.consent(site.add("two-rankings", plain_dataset, questions))
    visitor.press("Continue")
    visitor.sees("Put them in order")
    visitor.press("Continue")
    expect(visitor.question("By looks")).to_be_visible()
    assert len(visitor.colours()) in (1, 3)
    visitor.type_keys("b a c Enter c b a Enter")
    visitor.wait_until(lambda: visitor.sent("PUT", "/answers/"))
    [sent] = visitor.sent("PUT", "/answers/")
    assert sent.post_data_json["answers"] == {
        "match": {"order": [1, 0, 2]},
        "looks": {"order": [2, 1, 0]},
    }
