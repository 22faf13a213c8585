"""What is stored is what the person chose, however they chose it."""

import pytest
from playwright.sync_api import expect

from tests.browser.studies import RATINGS

pytestmark = pytest.mark.browser

SET_HIDDEN = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def centre(control):
    box = control.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def drag(visitor, source, target):
    if visitor.by == "mouse":
        source.drag_to(target, steps=3)
        return
    source.hover()
    start, end = centre(source), centre(target)
    halfway = {axis: (start[axis] + end[axis]) / 2 for axis in "xy"}
    screen = visitor.page.context.new_cdp_session(visitor.page)
    for phase, points in (("Start", [start]), ("Move", [halfway]), ("Move", [end]), ("End", [])):
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{phase}", "touchPoints": points})


def test_a_change_of_mind_is_one_rating_with_its_timings(site, plain, visit):
    visitor = visit().start(plain)
    page = visitor.page
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    visitor.choose(5)
    page.evaluate(SET_HIDDEN, True)
    page.wait_for_timeout(400)
    page.evaluate(SET_HIDDEN, False)
    visitor.choose(4)
    visitor.confirm()
    visitor.wait_until_stored(1)

    [row] = site.rows("ratings", visitor)
    assert (row["rating"], row["changes"]) == ("4", "1")
    first_choice, hidden, whole = (int(row[f"{n}_ms"]) for n in ("first_choice", "hidden", "rt"))
    assert first_choice > 0
    assert 400 <= hidden <= whole - first_choice


def test_a_double_click_or_a_held_key_answers_one_trial(plain, visit):
    visitor = visit().start(plain)
    page = visitor.page
    visitor.choose(2)
    page.get_by_role("button", name="Next").dblclick()
    visitor.is_at(2)
    for _ in range(3):
        page.keyboard.down("3")
        page.keyboard.down("Enter")
    visitor.is_at(3)
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)

    page.keyboard.up("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("Choose a rating first")
    visitor.wait_until_stored(2)
    assert [each.post_data_json["value"] for each in visitor.sent("PUT", "/answers/")] == [2, 3]


def test_an_enlarged_image_is_larger_and_takes_no_rating(plain, visit):
    visitor = visit("touch").start(plain)
    page = visitor.page
    small = page.locator(".stage img").bounding_box()
    visitor.press("Enlarge: Image")
    assert page.get_by_role("dialog").get_by_role("img").bounding_box()["width"] > small["width"]
    page.keyboard.press("4")
    page.keyboard.press("Escape")
    expect(page.locator("main h1")).to_be_focused()
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)


@pytest.mark.parametrize("by", ["mouse", "touch"])
def test_ranking_by_drag_tap_and_undo(site, plain, visit, by):
    visitor = visit("keyboard", has_touch=True).start(plain)
    visitor.rate(range(1, RATINGS + 1))
    visitor.press("Continue")
    visitor.by, page = by, visitor.page
    slot, expected = page.locator(".slot").nth, []
    for position in (RATINGS + 1, RATINGS + 2):
        visitor.is_at(position)
        a, b, c = visitor.options()
        drag(visitor, visitor.option(0), slot(2))
        assert visitor.places() == "12A"
        visitor.pick(1)
        page.keyboard.press("3")
        assert visitor.places() == "BCA"
        drag(visitor, slot(0), slot(2))
        assert visitor.places() == "ACB"
        visitor.pick(2)
        assert visitor.places() == "A2B"
        expect(page.get_by_role("button", name="Next")).to_be_disabled()
        visitor.press("Undo")
        page.keyboard.press("Backspace")
        assert visitor.places() == "BCA"
        visitor.confirm()
        expected += [(position, b, 1, 2), (position, c, 2, 3), (position, a, 3, 1)]
    visitor.finish()

    rows = site.rows("rankings", visitor)
    stored = [
        (int(row["position"]), row["member"], int(row["rank"]), int(row["shown_position"]))
        for row in rows
    ]
    assert sorted(stored) == sorted(expected)
    assert {row["changes"] for row in rows} == {"4"}


def test_profile_and_marks_by_pointer_and_by_keyboard(site, demanding, visit):
    visitor = visit()
    page = visitor.page
    visitor.consent(demanding)
    visitor.sees("About you")
    visitor.press("Continue")
    page.get_by_label("30–49").check()
    page.get_by_label("What is your first language?").fill(" Tagalog ")
    visitor.press("Continue")
    visitor.sees("How it works")
    visitor.press("Continue")
    for number, button in ((1, "Continue"), (2, "Start the study")):
        visitor.is_at(f"Practice {number}")
        for key in ("1", "n", "Enter"):
            page.keyboard.press(key)
        visitor.press(button)

    visitor.is_at(1)
    visitor.choose(0.5)
    page.get_by_role("radio", name="Yes").check()
    image = page.locator(".stage img").bounding_box()
    for x, y in ((0.25, 0.75), (0.8, 0.2), (0.8, 0.2)):
        page.mouse.click(image["x"] + x * image["width"], image["y"] + y * image["height"])
    visitor.confirm()
    visitor.is_at(2)
    for key in ["1", "y", "Space", "Backspace", "ArrowRight", "Shift+ArrowUp", "Space", "Enter"]:
        page.keyboard.press(key)
    visitor.is_at(3)
    for key in ["9", "ArrowRight", "ArrowRight", "y", "Space", "n", "Enter"]:
        page.keyboard.press(key)
    visitor.wait_until_stored(3)

    ratings = site.rows("ratings", visitor, "demanding")
    assert sorted((row["position"], row["rating"], row["problem"]) for row in ratings) == [
        ("1", "0.5", "true"),
        ("2", "-5", "true"),
        ("3", "5", "false"),
    ]
    marks = site.rows("marks", visitor, "demanding")
    assert sorted((row["position"], float(row["x"]), float(row["y"])) for row in marks) == [
        ("1", pytest.approx(0.25, abs=0.01), pytest.approx(0.75, abs=0.01)),
        ("2", 0.55, 0.49),
    ]
    [row] = site.rows("annotators", visitor, "demanding")
    profile = [row[f"profile.{name}"] for name in ("age", "month", "language")]
    assert profile == ["30–49", "", "Tagalog"]
