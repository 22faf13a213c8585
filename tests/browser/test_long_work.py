"""Further lists, breaks, the qualification test and going back."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser import studies
from tests.browser.test_resuming import cut_off
from tests.browser.test_screens import audit
from tests.browser.visitor import ANSWERS, PROLIFIC

pytestmark = pytest.mark.browser

LISTS = """
practice = []
go_back = true
profile = [{ name = "language", question = "Your language?" }]
[lists]
per_annotator = 2
break_every = 2
[panel]
completion_code = "FIRST1"
"""
TEST = """
practice = []
[panel]
completion_code = "PASSED"
screened_out_code = "SCREENED"
[qualification]
pass_mark = 1
trials = [
  { image = "test.png", prompt = "red", answers = { rating = [4, 5] }, feedback = "It is red." },
  { image = "test.png", prompt = "blue", answers = { rating = 1 } },
]
"""


@pytest.fixture(scope="module")
def qualifying(site, edits):
    Image.new("RGB", (90, 60), "red").save(site.folder / "test.png")
    return site.add("qualifying", edits, TEST)


@pytest.fixture(scope="module")
def correcting(site, edits):
    return site.add("correcting", edits, "go_back = true\n" + studies.TWO_RATINGS)


def answer(visitor, position, keys):
    visitor.is_at(position)
    visitor.type_keys(f"{keys} Enter")


def test_two_lists_over_two_sittings_with_breaks(site, visit, axe, tmp_path):
    folder = studies.write_edits(tmp_path, list(studies.COLOURS)[:6], lists=2)
    link = site.add("lists", folder, LISTS) + PROLIFIC.format("rater")
    visitor = visit("keyboard")
    page = visitor.page
    visitor.consent(link)
    for heading in ("About you", "How it works"):
        visitor.sees(heading)
        visitor.press("Continue")
    answer(visitor, 1, "1")
    answer(visitor, 2, "2")
    visitor.sees("Time for a break")
    audit(visitor, axe)
    page.wait_for_timeout(1000)
    rested = page.evaluate("performance.now()")
    visitor.press("Continue")
    answer(visitor, 3, "3")
    since = page.evaluate("performance.now()") - rested
    assert visitor.finish() == "FIRST1"
    assert visitor.sent("PUT", "/answers/3")[0].post_data_json["rt_ms"] <= since
    way_back = page.get_by_role("link", name="Return to your panel")
    offer = page.get_by_role("button", name="Start another list")
    assert way_back.bounding_box()["y"] < offer.bounding_box()["y"]
    audit(visitor, axe)
    offer.dblclick()
    answer(visitor, 1, "4")
    visitor.wait_until_stored(1)

    later = visit("keyboard")
    later.name = visitor.name
    later.page.goto(link)
    later.sees("Welcome back")
    expect(later.page.locator(".code code")).to_have_text("FIRST1")
    audit(later, axe)
    later.press("Go on with my list")
    answer(later, 2, "5")
    later.sees("Time for a break")
    later.press("Continue")
    answer(later, 3, "1")
    later.sees("That was the last")
    later.press("Back")
    answer(later, 3, "2")
    later.press("Finish")
    assert later.code() == "FIRST1"
    expect(later.page.get_by_role("button", name="Start another list")).to_have_count(0)
    expect(later.page.get_by_role("button", name="Back")).to_be_hidden()
    values = {position: value["value"] for position, value in site.answers(later, "lists").items()}
    assert values == {1: 1, 2: 2, 3: 3, 4: 4, 5: 5, 6: 2}


def take_test(visitor, link):
    visitor.consent(link)
    for heading in ("How it works", "First, a short test"):
        visitor.sees(heading)
        visitor.press("Continue")


def test_passing_the_test_opens_the_list(qualifying, visit, axe):
    visitor = visit("keyboard")
    page = visitor.page
    take_test(visitor, qualifying)
    cut_off(visitor)
    answer(visitor, "Test 1", "5")
    expect(page.locator(".feedback")).to_have_text("Checking your answer…")
    visitor.type_keys("1 Enter")
    page.unroute(ANSWERS)
    expect(page.locator(".feedback")).to_have_text("Right answers: 1 of 1. It is red.")
    audit(visitor, axe)
    visitor.type_keys("Enter")
    answer(visitor, "Test 2", "1")
    expect(page.locator(".verdict")).to_have_text("✓ Right")
    page.reload()
    visitor.sees("You passed the test")
    visitor.press("Start the study")
    expect(page.locator("#place")).to_have_text("1 of 3")
    for position in (1, 2, 3):
        answer(visitor, position, "3")
    assert visitor.finish() == "PASSED"


def test_failing_the_test_ends_with_its_own_code(qualifying, visit, axe):
    visitor = visit("keyboard")
    page = visitor.page
    take_test(visitor, qualifying + PROLIFIC.format("hasty"))
    for number, said in ((1, "✗ We expected 4 (Mostly) or 5 (Perfectly)"), (2, "✓ Right")):
        answer(visitor, f"Test {number}", "1")
        expect(page.locator(".verdict")).to_have_text(said)
        visitor.press("Continue")
    for _ in range(2):
        visitor.sees("Thank you for trying")
        expect(page.locator("main")).to_contain_text("Right answers: 1 of 2.")
        expect(page.locator(".code code")).to_have_text("SCREENED")
        audit(visitor, axe)
        page.reload()


def checked(visitor):
    return visitor.page.locator(".chip:has(:checked) .label").all_text_contents()


def test_corrections_made_offline_in_two_tabs_keep_their_order(site, correcting, visit, axe):
    first = visit("keyboard").start(correcting)
    expect(first.page.get_by_role("button", name="Back")).to_be_hidden()
    cut_off(first)
    answer(first, 1, "1 x")
    first.is_at(2)
    first.type_keys("Backspace")
    first.is_at(1)
    assert checked(first) == ["No", "Cannot answer"]
    audit(first, axe)
    first.type_keys("Enter")  # unchanged, so no revision
    first.is_at(2)
    first.page.reload()
    first.is_at(2)
    first.press("Back")
    answer(first, 1, "2")
    first.is_at(2)

    second = visit("keyboard", beside=first)
    held = []
    second.page.route(ANSWERS, lambda route: held.append(route))
    second.page.goto(correcting)
    second.is_at(2)
    second.press("Back")
    second.is_at(1)
    assert checked(second) == ["Partly", "Cannot answer"]
    answer(second, 1, "3 3")
    second.wait_until(lambda: len(held) == 3)
    for route in sorted(held, key=lambda each: -each.request.post_data_json.get("revision", 0)):
        route.fulfill(response=route.fetch())

    last = {"sc": {"value": 1}, "pq": {"value": 1}}
    assert site.answers(first, "correcting") == {1: {"answers": last}}
    assert {row["revision"] for row in site.rows("revisions", first, "correcting")} == {*"012"}


def test_a_correction_that_another_browser_overtook_is_not_forced(site, correcting, visit):
    link = correcting + PROLIFIC.format("two-places")
    first, second = visit("keyboard").start(link), visit("keyboard")
    answer(first, 1, "1 1")
    first.wait_until_stored(1)
    second.page.goto(link)
    cut_off(first)
    for visitor, keys in ((first, "2"), (second, "3")):
        visitor.is_at(2)
        visitor.press("Back")
        answer(visitor, 1, keys)
    second.wait_until(lambda: not second.page.evaluate("/unsent/.test(Object.keys(localStorage))"))
    with first.page.expect_response("**/api/v1/session"):
        first.page.unroute(ANSWERS)
    expect(first.page.get_by_text("answered in another window")).to_be_visible()
    first.press("Back")
    first.is_at(1)
    assert checked(first) == ["Yes", "No"]
