"""The one rule of layout: in a small window, every control can be reached and nothing covers it."""

import pytest

from annotation.questions import TYPES, UNNAMED
from tests.benchmark_studies import PARTONOMY, write_perception
from tests.browser import studies
from tests.perception_files import data_url, png, question

pytestmark = pytest.mark.browser

SIZES = [(360, 560), (640, 360), (740, 300)]
# Only a box that a person can scroll may be scrolled, and the window must not need it.
FAULTS = """async () => {
  document.querySelector(".fresh")?.classList.remove("fresh");
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  const faults = [], root = document.documentElement;
  if (root.scrollHeight > innerHeight || root.scrollWidth > innerWidth) faults.push("page scrolls");
  const boxes = [...document.querySelectorAll(".trial > *")].filter((box) => box.offsetHeight);
  for (const box of boxes) {
    if (box.scrollWidth > box.clientWidth + 1) faults.push(`${box.className} is too wide`);
    if (box.offsetHeight < (box.matches(".stage, .answer") ? 50 : 12)) {
      faults.push(`${box.className} has no room`);
    }
  }
  for (const node of document.querySelectorAll(
    ":is(header, main) :is(button, input, textarea, h1, .question, .ask)")) {
    if (!node.checkVisibility()) continue;
    const scroller = node.parentElement.closest(".answer, .stage");
    if (scroller && getComputedStyle(scroller).overflowY === "auto") {
      const [inner, outer] = [node, scroller].map((each) => each.getBoundingClientRect());
      scroller.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
    }
    const { left, top, width, height } = node.getBoundingClientRect();
    const hits = [0.25, 0.5, 0.75].map(
      (share) => document.elementFromPoint(left + width / 2, top + height * share));
    const cover = hits.findIndex((hit) => !node.contains(hit));
    if (cover >= 0) faults.push(`${hits[cover]?.className} covers ${node.outerHTML.slice(0, 80)}`);
  }
  for (const box of boxes) box.scrollTop = 0;
  return faults;
}"""
SKIP = {"skipped": "image_failed"}


def look_at_every_trial(visitor, site, link):
    """Gives the types of question that were on screen."""
    page, seen = visitor.page, set()
    visitor.consent(link)
    page.evaluate("localStorage.setItem(`studyapp ${location.pathname}? briefed`, true)")
    address = f"{site.url}/api/v1/session"
    bearer = {"Authorization": f"Bearer {visitor.session['token']}"}
    for position in range(1, len(visitor.session["trials"]) + 1):
        trial = page.request.get(address, headers=bearer).json()["trials"][position - 1]
        page.reload()
        while page.locator("main > form").get_attribute("class").startswith("card"):
            visitor.press("Continue")
        seen |= {each["type"] for each in trial.get("questions", [])} or {trial["kind"]}
        seen |= {"instructed"} if "attention check" in trial["question"] else set()
        for width, height in SIZES:
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate(FAULTS) == [], (position, trial["kind"], width, height)
        page.request.put(f"{address}/answers/{position}", data=SKIP, headers=bearer)
    return seen


def test_every_type_that_a_study_can_list(site, visit, tmp_path):
    folder = studies.write_every_type(tmp_path)
    config = (folder / "study.toml").read_text().partition("[[qualification")[0]
    link = site.add("every-type", folder, config)
    assert look_at_every_trial(visit("keyboard"), site, link) == set(TYPES)


def test_every_question_that_needs_no_listing(site, visit, tmp_path):
    scale = studies.DEMANDING.partition("[panel]")[0]
    problem = studies.LONG_PROMPT + "<|image_1|> or <|image_2|>?"
    asked = question(0, problem=problem, image=[data_url(png(30 * n)) for n in range(2)])
    made = {
        "awkward": (studies.write_awkward(tmp_path / "a"), scale + "[lists]\ninstructed = 1"),
        "steps": (PARTONOMY, "[lists]\nchecks = 0\nsample = 1"),
        "typed": (write_perception(tmp_path, questions=[asked]), "[lists]\nchecks = 0"),
    }
    seen = set()
    for slug, (dataset, config) in made.items():
        seen |= look_at_every_trial(visit("keyboard"), site, site.add(slug, dataset, config))
    assert seen == set(UNNAMED)
