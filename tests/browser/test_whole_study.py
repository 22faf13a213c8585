import csv

import pytest
from playwright.sync_api import expect

from tests.browser.studies import COLOURS, RATINGS
from tests.browser.visitor import PROLIFIC

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def default(site, plain_dataset):
    return site.add("default", plain_dataset, "")


def rankings(rows):
    """Each ranking's members as (shown, ranked), in the order of the trials."""

    def members(position, column):
        own = [row for row in rows if int(row["position"]) == position]
        return [row["member"] for row in sorted(own, key=lambda row: int(row[column]))]

    positions = sorted({int(row["position"]) for row in rows})
    return [(members(each, "shown_position"), members(each, "rank")) for each in positions]


@pytest.mark.parametrize("by", ["mouse", "touch", "keyboard"])
def test_a_study_is_finished(site, default, visit, by):
    visitor = visit(by)
    visitor.consent(default + PROLIFIC.format(by))
    visitor.sees("How it works")
    visitor.press("Continue")
    visitor.practise()
    assert visitor.sent("PUT", "/answers/") == []
    rated = visitor.rate(range(1, RATINGS + 1))
    ranked = visitor.rank([RATINGS + 1, RATINGS + 2])
    code = visitor.finish()

    assert rated.keys() == COLOURS.keys()
    assert site.ratings(visitor, "default") == rated
    assert rankings(site.rows("rankings", visitor, "default")) == ranked
    expect(visitor.page.get_by_role("link", name="Return to your panel")).to_have_attribute(
        "href", f"https://app.prolific.com/submissions/complete?cc={code}"
    )
    # Before consent the page asks whether the panel id is known, and the browser logs the "no".
    [probe, _] = visitor.sent("POST", "/sessions")
    assert probe.response().json()["code"] == "consent_required"
    assert ["status of 400" in error for error in visitor.errors] == [True]
    assert all(each.url.removeprefix("blob:").startswith(site.url) for each in visitor.requests)
    assert visitor.page.context.cookies() == []

    visitor.page.reload()
    assert visitor.code() == code


def test_an_awkward_comment_survives_and_the_code_is_copied(site, plain, visit):
    comment = '=SUM(A1), "she said"\nsecond line 🙂'
    visitor = visit("keyboard", permissions=["clipboard-read", "clipboard-write"]).start(plain)
    visitor.rate(range(1, RATINGS + 1))
    visitor.rank([RATINGS + 1, RATINGS + 2])
    visitor.page.get_by_role("textbox").fill(comment)
    assert visitor.finish() == "PLAIN1"
    visitor.press("Copy")
    expect(visitor.page.get_by_role("button", name="Copied")).to_be_visible()
    assert visitor.page.evaluate("navigator.clipboard.readText()") == "PLAIN1"

    file = site.folder / "annotators.csv"
    site.installation.run("export", "annotators", "--study", "plain", "--out", file)
    with file.open(encoding="utf-8-sig", newline="") as lines:
        [row] = [row for row in csv.DictReader(lines) if row["annotator"] == visitor.name]
    assert (row["status"], row["comment"]) == ("finished", f"'{comment}")


def test_real_images_are_rated_and_ranked(site, visit, public_data):
    link = site.add("avt", public_data / "avt", 'rank_by = "prompt"\npractice = []')
    visitor = visit("keyboard").start(link)
    prompts = []
    for position in range(1, 13):
        visitor.is_at(position)
        prompts.append(visitor.page.locator(".words").inner_text())
        assert visitor.page.locator(".stage img").evaluate("image => image.naturalWidth") >= 64
        visitor.choose(position % 5 + 1)
        visitor.confirm()
    visitor.rank([13, 14])
    visitor.finish()

    rows = sorted(site.rows("ratings", visitor, "avt"), key=lambda row: int(row["position"]))
    assert [row["prompt"] for row in rows] == prompts
    assert [int(row["rating"]) for row in rows] == [n % 5 + 1 for n in range(1, 13)]
    stored = rankings(site.rows("rankings", visitor, "avt"))
    assert [len(shown) for shown, _ in stored] == [5, 5]
    assert all(ranked == [shown[-1], *shown[:-1]] for shown, ranked in stored)
