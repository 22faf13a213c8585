"""Every screen passes axe-core, and every trial fits the window."""

import pytest
from playwright.sync_api import expect

from tests.browser.studies import RATINGS
from tests.browser.visitor import DESKTOP, PHONE, SIDEWAYS

pytestmark = pytest.mark.browser

VIOLATIONS = """async () => {
  const rules = { "target-size": { enabled: true } };
  const { violations } = await axe.run({ rules, resultTypes: ["violations"], preload: false });
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
}"""
OVERFLOW = """() => {
  const { scrollWidth, scrollHeight, clientWidth, clientHeight } = document.documentElement;
  const clipped = [...document.querySelectorAll(".point")].filter(
    (point) => point.scrollWidth > point.clientWidth);
  return [scrollWidth - clientWidth, scrollHeight - clientHeight, clipped.length];
}"""
DISTORTION = """images => Math.max(...images.map((image) => {
  const { width, height } = image.getBoundingClientRect();
  return Math.abs(Math.log((width / height) / (image.naturalWidth / image.naturalHeight)));
}))"""


def audit(visitor, axe):
    page = visitor.page
    if not page.evaluate("'axe' in window"):
        page.evaluate(axe)
    page.evaluate("() => document.querySelector('.fresh')?.classList.remove('fresh')")
    # A colour on its way to another has no contrast worth measuring.
    page.evaluate("document.getAnimations().forEach((a) => a.transitionProperty && a.finish())")
    assert page.evaluate(VIOLATIONS) == []


def assert_fits(visitor, devices):
    page = visitor.page
    for device in devices:
        page.set_viewport_size(device["viewport"])
        page.evaluate("new Promise(requestAnimationFrame)")
        assert page.evaluate(OVERFLOW) == [0, 0, 0], device
        assert page.locator(".stage img").evaluate_all(DISTORTION) < 0.02
        expect(page.locator("main h1")).to_be_in_viewport(ratio=0.99)


def test_trials_fit_without_scrolling(plain, visit):
    visitor = visit("keyboard").start(plain)
    for position in range(1, RATINGS + 1):
        visitor.is_at(position)
        if visitor.colours()[0] in ("yellow", "purple", "red"):
            assert_fits(visitor, [PHONE, SIDEWAYS, DESKTOP])
        visitor.rate([position])
    visitor.press("Continue")
    for position in (RATINGS + 1, RATINGS + 2):
        visitor.is_at(position)
        assert_fits(visitor, [PHONE, SIDEWAYS, DESKTOP])
        option = visitor.option(0)
        assert option.locator(".letter").bounding_box()["x"] - option.bounding_box()["x"] < 12
        for key in ("a", "b", "c", "Enter"):
            visitor.page.keyboard.press(key)


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_most_demanding_study_fits_and_axe_finds_nothing(demanding, visit, axe, device):
    visitor = visit("keyboard", reduced_motion="reduce", **device)
    page = visitor.page

    def check(heading):
        visitor.sees(heading)
        audit(visitor, axe)

    type_keys = visitor.type_keys
    page.goto(demanding)
    check("demanding")
    visitor.press("No, thanks")
    check("Thanks for considering it")
    visitor.press("I changed my mind")
    visitor.consent()
    check("About you")
    type_keys("Tab Space")
    visitor.press("Continue")
    check("How it works")
    visitor.press("Continue")
    check("a red kite")
    type_keys("2 n Enter")
    check("a red kite")
    type_keys("Enter")
    visitor.sees("a slice of watermelon")
    type_keys("2 n Enter Enter")

    for position in (1, 2, 3):
        visitor.is_at(position)
        expect(page.locator("main h1")).to_be_focused()
        direction = page.locator(".words").evaluate("node => getComputedStyle(node).direction")
        assert direction == ("rtl" if visitor.colours() == ["green"] else "ltr")
        type_keys("Enter" if position == 1 else "4 y Space")
        assert_fits(visitor, [device])
        audit(visitor, axe)
        type_keys("4 n Enter")
    check("Put them in order")
    type_keys("Enter")
    for position in (4, 5):
        visitor.is_at(position)
        type_keys("b c d e")
        assert_fits(visitor, [device])
        audit(visitor, axe)
        for opener in ("Instructions", "Withdraw") if position == 4 else ("Enlarge",):
            page.get_by_role("button", name=opener).first.click()
            audit(visitor, axe)
            type_keys("Escape")
            expect(page.locator("main h1")).to_be_focused()
        type_keys("a f g h i Enter")
    check("Almost done")
    page.context.set_offline(True)
    visitor.press("Finish")
    check("Saving your answers")
    page.context.set_offline(False)
    check("Thank you!")


def test_axe_finds_nothing_on_the_screens_that_say_no(plain, visit, axe):
    visitor = visit("keyboard", reduced_motion="reduce", **PHONE)
    page = visitor.page
    page.route("**/intro", lambda route: route.abort())
    page.goto(plain)
    visitor.sees("We can’t reach the study")
    audit(visitor, axe)
    page.unroute("**/intro")

    endings = {
        "study_full": "This study is full",
        "study_closed": "This study is not open",
        "withdrawn": "You have withdrawn",
        "already_participated": "You have already taken part",
        "bad_link": "This link doesn’t look right",
        "unheard_of": "Something went wrong",
    }
    for code, heading in endings.items():
        refusal = {"status": 409, "json": {"code": code, "detail": "No."}}
        page.route("**/sessions", lambda route, _, reply=refusal: route.fulfill(**reply), times=1)
        page.goto(f"{plain}?case={code}")
        visitor.sees(heading)
        audit(visitor, axe)

    page.route("**/images/*", lambda route: route.fulfill(status=404))
    visitor.consent(plain)
    visitor.press("Continue")
    visitor.sees("An image didn’t load")
    audit(visitor, axe)
