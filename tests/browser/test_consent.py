"""Who gets in, who is turned away, and leaving."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.studies import RATINGS
from tests.browser.visitor import ANSWERS, PROLIFIC

pytestmark = pytest.mark.browser

FORGOTTEN_BY_SERVER = """() => {
  for (const name of Object.keys(localStorage)) {
    if (/ (key|token)$/.test(name)) localStorage.setItem(name, '"unknown"');
  }
}"""


def withdraw(visitor):
    visitor.press("Withdraw")
    visitor.press("Withdraw and erase")
    visitor.sees("You have withdrawn")


def test_declining_makes_no_session(demanding, visit):
    visitor = visit()
    page = visitor.page
    page.goto(demanding)
    visitor.sees("A <b>demanding</b> study")
    expect(page.locator("main")).to_contain_text("lab@example.org")
    visitor.press("No, thanks")
    expect(page.get_by_role("link")).to_have_attribute("href", "https://panel.example/declined")
    page.reload()
    visitor.sees("A <b>demanding</b> study")
    assert visitor.sent("POST", "/") == []


def test_withdrawal_midway_and_on_the_last_page(site, plain, visit):
    early = visit("keyboard").start(plain)
    early.rate([1])
    early.press("Withdraw")
    early.press("Keep my answers")
    early.wait_until_stored(1)
    early.page.route(ANSWERS, lambda route: route.abort())
    early.rate([2])
    withdraw(early)
    assert not any("unsent" in key for key in early.page.evaluate("Object.keys(localStorage)"))
    early.page.reload()
    early.sees("You have withdrawn")

    late = visit("keyboard").start(plain)
    late.rate(range(1, RATINGS + 1))
    late.rank([RATINGS + 1, RATINGS + 2])
    late.finish()
    withdraw(late)
    stored = {row["annotator"] for row in site.installation.rows("answers", "--study", "plain")}
    assert not stored & {early.name, late.name}


def test_an_unfilled_panel_link_is_explained(plain, visit):
    visitor = visit()
    visitor.page.goto(plain + "?PROLIFIC_PID={{%PROLIFIC_PID%}}")
    visitor.sees("This link doesn’t look right")


def test_full_then_paused_then_previewed(site, plain_dataset, visit):
    config = "annotators_per_list = 1\npractice = []\n[panel]\nsurplus = 0"
    link = site.add("small", plain_dataset, config)
    own_link = link + PROLIFIC.format("first")
    first, late = visit("keyboard").start(own_link), visit("keyboard")
    rated = first.rate([1])
    first.wait_until_stored(1)
    late.consent(link)
    late.sees("This study is full")

    site.installation.run("study", "pause", "--study", "small")
    late.page.reload()
    late.sees("This study is not open")
    for returner in (first, late):
        returner.page.goto(own_link)
        returner.is_at(2)
    late.page.close()

    printed = site.installation.run("study", "preview", "--study", "small").stdout
    preview_link = link + re.search(r"\?preview=\S+", printed)[0]
    preview = visit("keyboard", beside=first)
    preview.page.goto(preview_link)
    expect(preview.page.get_by_text("Nothing is saved")).to_be_visible()
    preview.start(preview_link)
    expect(preview.page.get_by_text("Nothing is saved")).to_be_visible()
    preview.rate(range(1, RATINGS + 1))
    preview.rank([RATINGS + 1, RATINGS + 2])
    preview.finish()
    preview.page.reload()
    preview.sees("Do the pictures match the words?")
    rows = site.installation.rows("ratings", "--study", "small")
    assert [(row["annotator"], row["sample_id"]) for row in rows] == [(first.name, *rated)]


def test_a_session_that_the_server_has_lost_needs_new_consent_and_new_answers(plain, visit):
    visitor = visit("keyboard").start(plain)
    page, old_name = visitor.page, visitor.name
    page.route(ANSWERS, lambda route: route.abort())
    visitor.rate([1])
    page.evaluate(FORGOTTEN_BY_SERVER)
    page.reload()
    visitor.sees("Do the pictures match the words?")
    visitor.requests.clear()
    visitor.start()
    assert visitor.name != old_name
    assert visitor.sent("PUT", "/answers/") == []
