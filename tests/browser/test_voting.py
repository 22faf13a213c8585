"""Side-by-side votes and rankings with ties, by keyboard and by touch."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_screens import audit
from tests.studies import VOTE, write_systems

pytestmark = pytest.mark.browser

LOOKS = VOTE + 'name = "looks"\nties = false\ncannot_answer = true\n'
TIED = 'rank_by = "prompt"\n[[questions]]\ntype = "ranking"\ntext = "Order them"\nties = true\n'
NO_CHECKS = "[lists]\nchecks = 0\n"
TRANSFORMS = "frames => frames.map((frame) => frame.style.transform)"


@pytest.fixture(scope="module")
def systems(tmp_path_factory):
    return write_systems(tmp_path_factory.mktemp("systems"), "", "abc", prompts=1)


@pytest.fixture(scope="module")
def votes(site, systems):
    return site.add("votes", systems, VOTE + LOOKS + NO_CHECKS)


def winners(site, visitor):
    visitor.sees("Almost done")
    visitor.press("Finish")
    visitor.sees("Thank you")
    return [row["winner"] for row in site.rows("comparisons", visitor, "votes")]


def test_arrow_keys_vote_and_only_move_the_images_while_they_are_enlarged(site, votes, visit, axe):
    visitor = visit("keyboard").start(votes)
    page = visitor.page
    visitor.type_keys("z + + ArrowLeft ArrowUp")
    first, second = page.locator(".linked .frame").evaluate_all(TRANSFORMS)
    assert first == second
    assert first.startswith("scale(2.25) translate(")
    assert "(0%" not in first
    audit(visitor, axe)
    visitor.type_keys("Escape")
    expect(page.locator("main h1")).to_be_focused()
    expect(page.locator("main :checked")).to_have_count(0)
    visitor.type_keys("ArrowLeft ArrowRight")
    audit(visitor, axe)
    visitor.type_keys("Enter")
    for position, keys in ((2, "ArrowUp x Enter"), (3, "ArrowDown a Enter")):
        visitor.is_at(position)
        visitor.type_keys(keys)
    assert winners(site, visitor) == ["model_a", "model_b", "tie", "", "both_bad", "model_a"]


def test_a_tap_on_an_image_enlarges_both_and_a_vote_survives_a_reload(site, votes, visit):
    visitor = visit("touch").start(votes)
    page = visitor.page
    visitor.use(page.get_by_role("img", name="Image B"))
    zoomed = page.locator(".linked .frame").evaluate_all(TRANSFORMS)
    assert [each[:8] for each in zoomed] == ["scale(2)"] * 2
    visitor.press("Close")
    for position in (1, 2, 3):
        visitor.is_at(position)
        visitor.use(page.get_by_role("radio", name="Image B").first)
        if position == 1:
            page.reload()
        visitor.use(page.get_by_role("radio", name="Image A").last)
        visitor.confirm()
    assert winners(site, visitor) == ["model_b", "model_a"] * 3


def test_places_are_tied_by_key_and_by_touch(site, systems, visit, axe):
    link = site.add("tied", systems, TIED)
    typing, tapping = visit("keyboard"), visit("touch")
    for visitor in (typing, tapping):
        visitor.consent(link)
        for heading in ("How it works", "Put them in order"):
            visitor.sees(heading)
            visitor.press("Continue")
        visitor.is_at(1)
    typing.type_keys("c a = b")
    audit(typing, axe)
    for letter in "CAB":
        tapping.press(f"{letter}: no place yet")
    for name in ("Tie places 1 and 2", "Tie places 2 and 3", "Tie places 1 and 2"):
        tapping.press(name)
    tapping.page.reload()
    expect(tapping.page.get_by_role("button", name="B: place 2").first).to_be_visible()
    for visitor, order in ((typing, [[0, 2], 1]), (tapping, [2, [0, 1]])):
        with visitor.page.expect_response("**/answers/1"):
            visitor.confirm()
        assert site.answers(visitor, "tied") == {1: {"order": order}}
