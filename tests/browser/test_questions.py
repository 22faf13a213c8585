"""People go through the benchmarks' studies, to a report with a model beside them."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.benchmark_studies import OKDCL, PARTONOMY, pixels_of, write_perception
from tests.browser.test_screens import DISTORTION, audit
from tests.browser.visitor import ANSWERS, SETTLED
from tests.perception_files import data_url, png, question

pytestmark = pytest.mark.browser

ONE = "[lists]\nchecks = 0\nsample = 1"  # Partonomy's has two choices, and OKD-CL's is a robin
TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"


def choose(visitor, index):
    """Gives the words of the option."""
    label = visitor.page.locator(".choices .label").nth(index).inner_text()
    visitor.choose(index + 1)
    visitor.confirm()
    return label


def on_screen(visitor, x, y):
    """Where that place of the image lies now."""
    visitor.page.evaluate(SETTLED)
    box = visitor.page.locator(".frame img").bounding_box()
    return {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}


def touch(visitor, *moments):
    """Each moment lists where the fingers are."""
    device = visitor.page.context.new_cdp_session(visitor.page)
    for number, fingers in enumerate([*moments, []]):
        kind = "touchEnd" if not fingers else "touchMove" if number else "touchStart"
        points = [finger | {"id": index} for index, finger in enumerate(fingers)]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        visitor.page.evaluate("new Promise(requestAnimationFrame)")


def drag(visitor, start, end):
    first, last = (on_screen(visitor, *place) for place in (start, end))
    if visitor.by == "touch":
        return touch(visitor, [first], [last])
    mouse = visitor.page.mouse
    mouse.move(**first)
    mouse.down()
    mouse.move(**last, steps=3)
    return mouse.up()


def meets_the_brush(visitor):
    visitor.sees("How to paint")
    visitor.press("Continue")
    visitor.page.locator(".paint").wait_for()


def marked(row, *places):
    mask = pixels_of(json.loads(row["segmentation"]))
    return [bool(mask[int(y * mask.shape[0]), int(x * mask.shape[1])]) for x, y in places]


def report_rows(site, visitor, study, predictions):
    """The first table of the report, by who it is about."""
    site.installation.run("import_predictions", predictions, "--study", study, "--name", "made up")
    site.installation.run("analyze", "--study", study, "--out", study, "--no-figures")
    visitor.page.goto((site.folder / study / "report.html").as_uri())
    rows = visitor.page.locator("#benchmark table").first.locator("tbody tr").all()
    cells = (row.locator("th, td").all_inner_texts() for row in rows)
    return {who: [cell.split()[0] for cell in rest] for who, *rest in cells}


def test_partonomy_by_touch_to_a_report(site, visit, axe):
    visitor = visit("touch").start(site.add("parts", PARTONOMY, ONE))
    page = visitor.page
    assert [trial.get("locked", False) for trial in visitor.session["trials"]] == [
        False,
        True,
        True,
    ]
    audit(visitor, axe)

    # The second step cannot show until the server holds the first, and then shows by itself.
    page.route(ANSWERS, lambda route: route.abort())
    chosen = [choose(visitor, 1)]
    visitor.sees("We can’t reach the study")
    page.unroute(ANSWERS)
    visitor.is_at(2)
    expect(page.locator(".trial .eyebrow")).to_have_text("The right answer was")
    page.reload()
    visitor.is_at(2)
    chosen.append(choose(visitor, 4))

    meets_the_brush(visitor)
    part = page.locator(".words").inner_text()
    drag(visitor, (0.2, 0.2), (0.8, 0.2))
    before = page.locator(".frame img").bounding_box()["width"]
    near, far = (
        [on_screen(visitor, 0.5 + side * gap, 0.6) for side in (-1, 1)] for gap in (0.1, 0.2)
    )
    touch(visitor, near, far)  # a pinch zooms, and paints nothing
    assert page.locator(".frame img").bounding_box()["width"] == pytest.approx(2 * before, rel=0.05)
    touch(visitor, [on_screen(visitor, 0.5, 0.7)])
    audit(visitor, axe)
    assert not page.evaluate(TOO_WIDE)
    visitor.confirm()
    visitor.finish()

    choices, [region] = (
        site.rows("choices", visitor, "parts"),
        site.rows("regions", visitor, "parts"),
    )
    assert [row["chosen"] for row in choices] == chosen
    assert region["part"] == part
    places = (0.5, 0.2), (0.5, 0.7), (0.4, 0.6), (0.6, 0.6), (0.5, 0.3)
    assert marked(region, *places) == [True, True, False, False, False]
    rows = report_rows(site, visitor, "parts", PARTONOMY / "made-up-predictions")
    right = {row["step"]: "100.0" if row["correct"] == "true" else "0.0" for row in choices}
    assert list(rows) == ["People", "made up"]
    assert rows["People"][:3] == ["1", right["parts"], right["object"]]


def test_okdcl_by_mouse_and_by_keyboard_to_a_report(site, visit):
    link = site.add("look", OKDCL, ONE)
    mouse, keys = visit().start(link), visit("keyboard").start(link)
    for visitor in (mouse, keys):
        labels = visitor.page.locator(".choices .label").all_inner_texts()
        choose(visitor, labels.index("robin"))
        meets_the_brush(visitor)
        visitor.page.keyboard.press("Enter")
        expect(visitor.page.locator(".nudge")).to_have_text("Paint something first")

    drag(mouse, (0.2, 0.5), (0.8, 0.5))
    drag(mouse, (0.2, 0.8), (0.8, 0.8))
    mouse.press("Undo")
    mouse.use(mouse.page.get_by_role("radio", name="Erase"))
    drag(mouse, (0.7, 0.4), (0.7, 0.6))
    for key in ("Space", "Backspace", *["ArrowUp"] * 8, *["Shift+ArrowRight"] * 8, "+"):
        keys.page.keyboard.press(key)
    for visitor in (mouse, keys):
        visitor.confirm()
        visitor.finish()

    regions = {
        row["annotator"]: row for row in site.installation.rows("regions", "--study", "look")
    }
    assert marked(regions[mouse.name], (0.5, 0.5), (0.5, 0.8), (0.7, 0.5)) == [True, False, False]
    assert marked(regions[keys.name], (0.6, 0.3), (0.5, 0.5), (0.5, 0.4)) == [True, False, False]
    rows = report_rows(site, mouse, "look", OKDCL / "made-up" / "distracted.zip")
    assert list(rows) == ["People", "made up"]
    assert rows["People"][:2] == ["1", "100.0"]
    expect(mouse.page.locator("#evidence tbody")).to_contain_text(
        re.compile("made up.*Other people", re.S)
    )


def test_a_question_with_eight_images_is_read_zoomed_and_answered(site, visit, axe, tmp_path):
    problem = (
        "Which is <b>darkest</b>? A. <|image_3|>, B. <|image_1|> Or is it <|image_3|> after all?"
    )
    asked = question(0, problem=problem, image=[data_url(png(30 * n)) for n in range(8)])
    link = site.add("see", write_perception(tmp_path, questions=[asked]), "[lists]\nchecks = 0")
    visitor = visit(viewport={"width": 360, "height": 640}).start(link)
    page = visitor.page
    expect(page.locator(".passage > *").first).to_have_text("Which is <b>darkest</b>?")
    assert page.locator(".passage .caption").all_inner_texts()[:2] == ["A.", "B."]
    assert page.locator(".passage .said").all_inner_texts()[1:] == [
        "Or is it [Image 3] after all?\n\nHint (not part of the question): a secret hint"
    ]
    order = [
        int(alt.split()[1])
        for alt in page.locator(".passage img").evaluate_all("all => all.map(i => i.alt)")
    ]
    assert order == [3, 1, 2, 4, 5, 6, 7, 8]
    assert page.locator(".passage img").evaluate_all(DISTORTION) < 0.02
    assert not page.evaluate(TOO_WIDE)
    audit(visitor, axe)

    visitor.press("Enlarge: Image 8")
    width = page.locator("#enlarged img").bounding_box()["width"]
    visitor.press("Zoom in")
    assert page.locator("#enlarged img").bounding_box()["width"] > 1.5 * width
    visitor.press("Close")
    page.keyboard.type("B, 2nd")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("row\n")
    visitor.finish()
    assert [row["text"] for row in site.rows("texts", visitor, "see")] == ["B, 2nd\nrow"]
