"""What goes wrong for people: dead ends, closed tabs, slips of the hand, and an upgrade."""

import re
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from playwright.sync_api import expect

from annotation.config import parse_config
from annotation.errors import InputError
from tests.benchmark_studies import OKDCL
from tests.browser import studies
from tests.browser.test_questions import ONE, choose, drag, meets_the_brush
from tests.browser.test_resuming import cut_off
from tests.browser.test_screens import audit
from tests.browser.visitor import PROLIFIC
from tests.conftest import ROOT
from tests.studies import write_folder

pytestmark = pytest.mark.browser

COUNT_IMAGES_HELD = """
window.held = new Set();
const [create, revoke] = [URL.createObjectURL, URL.revokeObjectURL];
URL.createObjectURL = (blob) => { const url = create(blob); held.add(url); return url; };
URL.revokeObjectURL = (url) => { held.delete(url); revoke(url); };
"""
KEEP_ONLY = """(values) => {
  localStorage.clear();
  for (const [name, value] of Object.entries(values)) {
    localStorage.setItem(`studyapp ${location.pathname}? ${name}`, JSON.stringify(value));
  }
}"""


def test_a_withdrawal_confirmed_offline_outlasts_the_tab(site, plain, visit):
    visitor = visit("keyboard").start(plain)
    visitor.rate([1])
    visitor.wait_until_stored(1)
    visitor.page.route("**/api/**", lambda route: route.abort())
    visitor.rate([2])
    visitor.press("Withdraw")
    visitor.press("Withdraw and erase")
    expect(visitor.page.get_by_text("they are not erased yet")).to_be_visible()
    later = visit("keyboard", beside=visitor)
    visitor.page.close()
    later.page.goto(plain)
    later.sees("You have withdrawn")
    assert later.sent("PUT", "/answers/") == []
    assert site.rows("answers", visitor) == []


def test_someone_from_a_panel_is_sent_back_before_consent(site, edits, visit, axe):
    link = site.add("one-place", edits, "annotators_per_list = 1\npractice = []\npanel.surplus = 0")
    first, other = visit("keyboard"), visit("keyboard")
    first.page.goto(link + PROLIFIC.format("first"))
    expect(first.page.locator("main")).to_contain_text("participant ID came with this link")
    first.start()

    def is_sent_back(query, heading):
        other.page.goto(link + query)
        other.sees(heading)
        expect(other.page.locator("main")).to_contain_text("return or cancel this study")
        way_back = other.page.get_by_role("link", name="Return to your panel")
        expect(way_back).to_have_attribute("href", "https://app.prolific.com/")

    is_sent_back(PROLIFIC.format("second"), "This study is full")
    audit(other, axe)
    is_sent_back(PROLIFIC.format("first") + "-again", "You have already taken part")
    first.press("Withdraw")
    first.press("Withdraw and erase")
    first.sees("You have withdrawn")
    is_sent_back(PROLIFIC.format("first"), "You have withdrawn")
    site.installation.run("study", "pause", "--study", "one-place")
    is_sent_back(PROLIFIC.format("second"), "This study is not open")


def test_a_long_list_is_fetched_a_bounded_way_ahead(site, visit, tmp_path):
    link = site.add("long", write_folder(tmp_path, lists=1, items=60), "practice = []")
    visitor = visit("keyboard", script=COUNT_IMAGES_HELD).start(link)
    for position in (1, 2, 3):
        visitor.is_at(position)
        visitor.type_keys("3 Enter")
    visitor.wait_until(lambda: len(visitor.sent("GET", "/images/")) >= 43)
    visitor.wait_until(lambda: visitor.page.evaluate("held.size") == 40)
    visitor.wait_until_stored(3)
    assert len(visitor.sent("GET", "/images/")) == 43


def test_a_painting_that_was_rubbed_out_is_no_answer(site, visit):
    visitor = visit().start(site.add("rubbed", OKDCL, ONE))
    choose(visitor, 0)
    meets_the_brush(visitor)
    for tool in ("Paint", "Erase"):
        visitor.use(visitor.page.get_by_role("radio", name=tool))
        drag(visitor, (0.3, 0.5), (0.6, 0.5))
    visitor.type_keys("Enter")
    expect(visitor.page.locator(".nudge")).to_have_text("Paint something first")

    dot = {"radius": 0.02, "points": [{"x": 0.5, "y": 0.5}]}
    reply = visitor.page.request.put(
        f"{site.url}/api/v1/session/answers/2",
        data={"strokes": [dot, dot | {"erase": True}]},
        headers={"Authorization": f"Bearer {visitor.session['token']}"},
    )
    assert (reply.status, reply.json()["detail"][:14]) == (400, "Mark something")


def test_marks_are_explained_and_limited_and_an_enlarged_image_is_dragged(site, edits, visit):
    visitor = visit(viewport={"width": 400, "height": 700})
    page = visitor.page
    visitor.consent(site.add("marked", edits, "marks = true\npractice = []\ncontext = []"))
    expect(page.locator("main")).to_contain_text("tap or click each spot")
    visitor.press("Continue")
    visitor.is_at(1)
    visitor.type_keys("y" + " Space" * 21)
    expect(page.locator(".nudge")).to_have_text("You can place up to 20 marks")

    visitor.use(page.locator(".zoom").last)
    left = page.locator("#enlarged img").bounding_box()["x"]
    page.mouse.move(200, 350)
    page.mouse.down()
    page.mouse.move(260, 350, steps=3)
    page.mouse.up()
    assert page.locator("#enlarged img").bounding_box()["x"] == pytest.approx(left + 60, abs=2)
    page.mouse.click(200, 350)
    expect(page.locator("#enlarged")).to_be_hidden()


def test_a_half_typed_profile_and_comment_outlast_a_reload(site, visit, tmp_path):
    config = 'practice = []\nprofile = [{ name = "language", question = "Your language?" }]'
    visitor = visit("keyboard")
    visitor.consent(site.add("typing", studies.write_edits(tmp_path, ["red"]), config))

    def type_and_reload(heading):
        visitor.sees(heading)
        visitor.page.get_by_role("textbox").fill("Tagal")
        visitor.page.reload()
        expect(visitor.page.get_by_role("textbox")).to_have_value("Tagal")

    type_and_reload("About you")
    visitor.press("Continue")
    visitor.sees("How it works")
    visitor.press("Continue")
    visitor.is_at(1)
    visitor.type_keys("3 Enter")
    type_and_reload("Almost done")


def test_a_second_browser_is_told_that_its_answer_did_not_count(site, plain, visit):
    link = plain + PROLIFIC.format("told")
    first, second = visit("keyboard").start(link), visit("keyboard")
    second.page.goto(link)
    second.press("Continue")
    second.is_at(1)
    first.rate([1], value=5)
    first.wait_until_stored(1)
    second.rate([1], value=1)
    notice = second.page.get_by_text("answered in another window")
    expect(notice).to_be_visible()
    second.rate([2])
    expect(notice).to_be_hidden()


def test_a_named_site_can_embed_the_study(site, plain, edits, visit, tmp_path):
    survey = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    origin = f"http://localhost:{survey.server_port}"
    link = site.add("embedded", edits, f'practice = []\npanel.embed_in = ["{origin}"]')
    (tmp_path / "index.html").write_text(f'<iframe src="{link}" width=700 height=600></iframe>')
    threading.Thread(target=survey.serve_forever).start()
    try:
        page = visit().page
        page.goto(origin)
        frame = page.frame_locator("iframe")
        for name in ("I agree, continue", "Continue"):
            frame.get_by_role("button", name=name, exact=True).press("Enter")
        expect(frame.locator("#place")).to_have_text("1 of 3")
    finally:
        survey.shutdown()
        survey.server_close()
    for address, allowed in ((link, origin), (f"{link}withdraw/", origin), (plain, "'none'")):
        policy = page.request.get(address).headers["content-security-policy"]
        assert f"frame-ancestors {allowed}" in policy.split("; ")


@pytest.mark.parametrize("site_name", ["*", "lab.example", "https://a.example/x", "https://a; b"])
def test_only_an_origin_may_embed(site_name):
    with pytest.raises(InputError, match="must be a site without a path"):
        parse_config(f'panel.embed_in = ["{site_name}"]'.encode(), "study.toml")


def test_the_default_consent_names_all_that_identifies():
    consent = parse_config(b"", "study.toml").consent
    assert "store your participant ID" in consent
    assert "store any name" in consent


def test_the_queue_of_a_released_page_is_taken_over(site, plain, visit):
    visitor = visit("keyboard").start(plain)
    cut_off(visitor)
    left = {"token": visitor.session["token"], "annotator": visitor.name, "briefed": True}
    left |= {f"unsent/answers/{n}": {"value": n, "rt_ms": 2000, "changes": 0} for n in (1, 2)}
    visitor.page.evaluate(KEEP_ONLY, left)
    visitor.page.reload()
    visitor.is_at(3)
    visitor.page.unroute_all()
    visitor.wait_until_stored(2)
    assert site.answers(visitor, "plain") == {1: {"value": 1}, 2: {"value": 2}}


def test_what_a_released_page_loads_last_needs_only_what_that_page_has():
    script = (ROOT / "static/annotator/comparison.js").read_text()
    assert "export async function compare(screen, { scale })" in script
    assert re.findall(r'import \{ (.*) \} from "\./(\w+)', script) == [
        ("call, urls", "api"),
        ("state", "session"),
        ("$, copy, say", "view"),
    ]
    assert set(re.findall(r'(?:copy|say)\("(\w+)', script)) == {
        *("comparison", "compared", "yours", "theirs")
    }
