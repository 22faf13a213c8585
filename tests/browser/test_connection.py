"""No answer is lost to a bad connection, and no trial to a bad image."""

import pytest
from playwright.sync_api import expect

from tests.browser.studies import RATINGS
from tests.browser.visitor import ANSWERS

pytestmark = pytest.mark.browser

ALL_TRIALS = RATINGS + 2
IMAGES_FETCHED = 'performance.getEntries().filter(({ name }) => name.includes("/images/")).length'


def hold_images(visitor, link):
    """Consent with every image request held back, since their addresses are not yet known."""
    held = []
    visitor.page.route("**/images/*", lambda route: held.append(route))
    visitor.consent(link)
    visitor.sees("How it works")
    return held


def test_no_code_until_a_failed_save_and_a_lost_reply_are_made_good(site, plain, visit):
    visitor = visit("keyboard").start(plain)
    page = visitor.page
    page.route("**/answers/1", lambda route: route.fulfill(status=500, body="Server Error"))
    page.route("**/answers/2", lambda route: (route.fetch(), route.abort()), times=1)
    page.route("**/answers/3", lambda route: route.fulfill(body="<p>Hotel Wi-Fi</p>"), times=1)
    rated = visitor.rate(range(1, RATINGS + 1))
    visitor.rank([RATINGS + 1, RATINGS + 2])
    visitor.press("Finish")
    visitor.sees("Saving your answers")
    visitor.wait_until_stored(ALL_TRIALS - 1)
    assert visitor.sent("POST", "/complete") == []
    assert "PLAIN1" not in page.content()

    page.unroute("**/answers/1")
    assert visitor.code() == "PLAIN1"
    assert site.ratings(visitor) == rated


def test_someone_who_is_told_to_wait_gets_in_without_doing_anything(plain, visit):
    visitor = visit("keyboard")
    busy = {"code": "too_many", "detail": "Many people are starting", "retry_after": 1}
    visitor.page.route("**/sessions", lambda route: route.fulfill(status=429, json=busy), times=1)
    visitor.consent(plain)
    visitor.sees("Many people are starting")
    visitor.sees("How it works")
    assert len(visitor.sent("POST", "/sessions")) == 2


def test_a_study_goes_on_offline(site, plain, visit):
    visitor = visit("keyboard").start(plain)
    page = visitor.page
    visitor.wait_until(lambda: page.evaluate(IMAGES_FETCHED) == RATINGS)
    page.context.set_offline(True)
    rated = visitor.rate(range(1, RATINGS + 1))
    expect(page.locator("#connection")).to_contain_text("No connection")
    visitor.rank([RATINGS + 1, RATINGS + 2])
    visitor.press("Finish")
    visitor.sees("Saving your answers")
    expect(page.get_by_text("Please check your connection")).to_be_visible()
    page.context.set_offline(False)
    assert visitor.code() == "PLAIN1"
    expect(page.locator("#connection")).to_be_empty()
    assert site.ratings(visitor) == rated


def test_being_offline_is_not_a_broken_image(plain, visit):
    visitor = visit("keyboard")
    page = visitor.page
    held = hold_images(visitor, plain)
    page.route("**/intro", lambda route: route.abort())
    page.route("**/images/*", lambda route: route.abort())
    for route in held:
        route.abort()
    visitor.press("Continue")
    visitor.sees("We can’t reach the study")
    page.wait_for_timeout(2000)
    visitor.sees("We can’t reach the study")
    page.unroute_all()
    visitor.is_at(1)
    assert visitor.sent("PUT", "/answers/") == []


def test_a_late_image_starts_the_clock_late_and_a_missing_one_is_skipped(site, plain, visit):
    visitor = visit("keyboard")
    page = visitor.page
    held = hold_images(visitor, plain)
    trials = visitor.session["trials"]
    ranked = {url for trial in trials[RATINGS:] for url in trial["images"]}
    ranked |= {option.get("image") for trial in trials for option in trial["options"]}
    lost = next(trial for trial in trials[1:] if trial["images"][0] not in ranked)

    def serve(route):
        missing = route.request.url.endswith(lost["images"][0])
        route.fulfill(status=404) if missing else route.continue_()

    visitor.press("Continue")
    page.wait_for_timeout(3000)
    expect(page.get_by_role("radio")).to_have_count(0)
    released = page.evaluate("performance.now()")
    page.route("**/images/*", serve)
    for route in held:
        serve(route)
    rated = visitor.rate([1])
    since_release = page.evaluate("performance.now()") - released

    rated |= visitor.rate(range(2, lost["position"]))
    visitor.sees("An image didn’t load")
    expect(page.get_by_role("radio")).to_have_count(0)
    assert len(visitor.sent("GET", lost["images"][0])) >= 3
    visitor.press("Skip this one")
    rated |= visitor.rate(range(lost["position"] + 1, RATINGS + 1))
    visitor.rank([RATINGS + 1, RATINGS + 2])
    assert visitor.finish() == "PLAIN1"

    rows = {int(row["position"]): row for row in site.rows("ratings", visitor)}
    assert rows.keys() == set(range(1, RATINGS + 1)) - {lost["position"]}
    assert {row["sample_id"]: int(row["rating"]) for row in rows.values()} == rated
    assert int(rows[1]["rt_ms"]) <= since_release


def test_an_answer_that_is_refused_or_missing_is_asked_again(site, plain, visit):
    visitor = visit("keyboard").start(plain)
    page = visitor.page
    page.route("**/answers/1", lambda route: route.fulfill(status=201, json={}), times=1)
    rated = visitor.rate(range(1, RATINGS + 1))
    last = f"**/answers/{ALL_TRIALS}"
    page.route(last, lambda route: route.continue_(post_data='{"order": []}'), times=1)
    visitor.rank([RATINGS + 1, RATINGS + 2])
    visitor.press("Finish")

    visitor.is_at(ALL_TRIALS)
    expect(page.locator(".notice")).to_contain_text("Please give it again")
    for index in range(3):
        visitor.pick(index)
    visitor.confirm()
    visitor.is_at(ALL_TRIALS)
    [colour] = visitor.colours()
    visitor.choose(5)
    visitor.confirm()
    assert visitor.code() == "PLAIN1"
    assert colour == next(iter(rated))
    assert site.ratings(visitor) == rated | {colour: 5}


def test_a_lost_reply_to_consent_takes_one_place(plain, visit):
    visitor = visit()
    names = []

    def lose_reply(route):
        names.append(route.fetch().json()["annotator"])
        route.abort()

    visitor.page.route("**/sessions", lose_reply, times=1)
    visitor.consent(plain)
    assert names == [visitor.name]


def test_a_token_that_stops_working_is_renewed(plain, visit):
    visitor = visit("keyboard").start(plain)

    def spoil(route):
        route.continue_(headers=route.request.headers | {"authorization": "Bearer stale"})

    visitor.page.route(ANSWERS, spoil, times=1)
    visitor.rate([1])
    visitor.wait_until_stored(1)
    consents = [each.post_data_json["consent"] for each in visitor.sent("POST", "/sessions")]
    assert consents == [True, False]
