"""Reloads, Back, second tabs and second browsers all lead to the same session."""

import pytest

from tests.browser.studies import RATINGS
from tests.browser.visitor import ANSWERS, BLOCK_STORAGE, PROLIFIC

pytestmark = pytest.mark.browser

DEAF_TO_OTHER_TABS = 'addEventListener("storage", (event) => event.stopImmediatePropagation())'


def cut_off(visitor):
    visitor.page.route(ANSWERS, lambda route: route.abort())


def test_a_reload_at_item_seven_changes_nothing(site, plain, visit):
    visitor = visit("keyboard").start(plain)
    rated = visitor.rate(range(1, 5))
    cut_off(visitor)
    rated |= visitor.rate([5, 6])
    visitor.is_at(7)
    shown = visitor.colours()
    with visitor.page.expect_response("**/api/v1/session") as reply:
        visitor.page.reload()
    visitor.is_at(7)
    assert visitor.colours() == shown
    before, after = (
        [trial | {"answered": None} for trial in session["trials"]]
        for session in (visitor.session, reply.value.json())
    )
    assert after == before

    visitor.page.unroute(ANSWERS)
    visitor.wait_until_stored(6)
    assert site.ratings(visitor) == rated


def test_a_stale_tab_catches_up_and_overwrites_nothing(site, plain, visit):
    first = visit("keyboard", script=DEAF_TO_OTHER_TABS).start(plain)
    stale = visit("keyboard", beside=first)
    stale.page.goto(plain)
    stale.is_at(1)
    rated = first.rate(range(1, 6), value=5)
    first.page.reload()
    rated |= first.rate([6], value=5)
    first.wait_until_stored(6)

    stale.rate([1], value=1)
    stale.wait_until(lambda: stale.page.locator("#place").inner_text().startswith("7 of"))
    assert site.ratings(first) == rated


def test_two_tabs_share_one_queue(site, plain, visit):
    first = visit("keyboard").start(plain)
    second = visit("keyboard", beside=first)
    second.page.goto(plain + "?utm_source=mail")
    second.is_at(1)
    rated = {}
    for tab in (first, second):
        cut_off(tab)
    for position, tab in enumerate([first, second, first, second], 1):
        rated |= tab.rate([position])
    first.page.close()
    second.page.unroute(ANSWERS)
    second.page.reload()
    second.session = first.session
    second.wait_until_stored(4)
    assert site.ratings(first) == rated


def test_back_on_the_first_item_and_on_the_last_page(site, plain, visit):
    visitor = visit("keyboard")
    page = visitor.page
    page.goto(f"{site.url}/static/icon.svg")
    visitor.start(plain)
    page.go_back()
    page.go_forward()
    rated = visitor.rate(range(1, RATINGS + 1))
    visitor.rank([RATINGS + 1, RATINGS + 2])
    visitor.finish()
    page.go_back()
    page.go_forward()
    assert visitor.code() == "PLAIN1"
    assert len(visitor.sent("POST", "/sessions")) == 1
    assert site.ratings(visitor) == rated


def test_one_panel_id_in_two_browsers_is_one_annotator(plain, visit):
    link = plain + PROLIFIC.format("twice")
    first, second = visit("keyboard").start(link), visit("keyboard")
    first.rate([1, 2])
    first.wait_until_stored(2)
    with second.page.expect_response("**/sessions") as reply:
        second.page.goto(link)
    second.is_at(3)
    assert (reply.value.json()["annotator"], second.colours()) == (first.name, first.colours())

    third = visit()
    third.page.goto(link + "-again")
    third.sees("You have already taken part")


def test_two_panel_ids_in_one_browser_stay_apart(site, plain, visit):
    ann = visit("keyboard").start(plain + PROLIFIC.format("ann"))
    cut_off(ann)
    rated = ann.rate([1, 2])
    bob = visit("keyboard", beside=ann).start(plain + PROLIFIC.format("bob"))
    assert bob.name != ann.name
    assert bob.sent("PUT", "/answers/") == []

    ann.page.reload()
    ann.page.unroute(ANSWERS)
    ann.is_at(3)
    ann.wait_until_stored(2)
    assert site.ratings(ann) == rated


def test_from_another_site_with_cookies_and_storage_blocked(site, plain, visit):
    visitor = visit("keyboard", script=BLOCK_STORAGE)
    page = visitor.page
    panel = site.url.replace("127.0.0.1", "localhost") + "/panel"
    page.route(
        panel,
        lambda route: route.fulfill(body=f'<a href="{plain}">Go</a>', content_type="text/html"),
    )
    page.goto(panel)
    page.get_by_role("link").click()
    visitor.start()
    cut_off(visitor)
    rated = visitor.rate([1, 2])
    page.reload()
    visitor.is_at(3)
    page.unroute(ANSWERS)
    visitor.wait_until_stored(2)

    # The address alone is enough to go on.
    elsewhere = visit("keyboard", script=BLOCK_STORAGE)
    assert "#resume=" in page.url
    elsewhere.page.goto(page.url)
    rated |= elsewhere.rate(range(3, RATINGS + 1))
    elsewhere.rank([RATINGS + 1, RATINGS + 2])
    assert elsewhere.finish() == "PLAIN1"
    assert site.ratings(visitor) == rated
    assert not any("cookie" in each.all_headers() for each in elsewhere.sent("PUT", "/answers/"))
