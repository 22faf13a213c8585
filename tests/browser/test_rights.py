"""A French study in an English browser, from consent to withdrawing with the receipt."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import studies
from tests.browser.test_screens import OVERFLOW, audit
from tests.browser.visitor import PHONE
from tests.visitors import Visitor

pytestmark = pytest.mark.browser

CONFIG = """
language = "fr"
practice = []
marks = true
compare = true
[lists]
instructed = 1
"""
DIRECTIONS = {
    "iPhone 15 أحمر على طاولة!": "rtl",
    "שני חתולים ליד BMW משנת 1995.": "rtl",
    "مرحبا is written on 2 doors.": "ltr",
}


def by_another(trial):
    if trial["options"]:
        return {"order": [0, 1, 2]}
    return {"value": 1 if trial["prompt"] == "a giraffe" else 2}


def test_from_consent_in_french_to_withdrawing_later(site, visit, axe, tmp_path):
    metadata = studies.write_plain(tmp_path) / "data/metadata.jsonl"
    rows = [json.loads(line) for line in metadata.read_text().splitlines()]
    for row, prompt in zip(rows[-4:], DIRECTIONS, strict=False):
        row["prompt"] = prompt
    metadata.write_text("\n".join(map(json.dumps, rows)))
    link = site.add("french", tmp_path, CONFIG)
    for _ in range(5):
        Visitor("french", site.url).arrive().finish(by_another)

    visitor = visit("keyboard", reduced_motion="reduce", locale="en-GB", **PHONE)
    page, directions = visitor.page, {}
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    page.goto(link)
    visitor.press("J’accepte et je continue")
    visitor.press("Continuer")
    for position in range(1, studies.RATINGS + 2):
        expect(page.locator("main .where")).to_have_text(f"{position} sur 12")
        assert page.evaluate(OVERFLOW) == [0, 0, 0]
        words = page.locator(".words")
        directions[words.text_content()] = words.evaluate("it => getComputedStyle(it).direction")
        if "Veuillez choisir 2 (Peu)" in words.text_content():
            audit(visitor, axe)
            keys("2", "Enter")
        else:
            keys("4", "o", "Enter")
    assert {prompt: directions[prompt] for prompt in DIRECTIONS} == DIRECTIONS
    visitor.press("Continuer")
    for position in (11, 12):
        expect(page.locator("main .where")).to_have_text(f"{position} sur 12")
        keys("a", "b", "c", "Enter")
    visitor.press("Terminer")
    expect(page.locator(".comparison .legend")).to_have_text(
        ["Vous : 4 (En grande partie) Moyenne de 5 autres : 2"] * 4
    )
    expect(page.locator(".comparison")).to_be_visible()
    audit(visitor, axe)
    visitor.use(page.locator(".receipt .copy"))
    expect(page.locator(".receipt .copy")).to_have_text("Copié")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.split() == [page.locator(".receipt code").inner_text(), f"{link}withdraw/"]

    later = visit("keyboard", **PHONE)
    later.page.goto(link)
    later.use(later.page.get_by_role("link", name="code de retrait"))
    for typed, shown in (("C0DE", "rien n’a été effacé"), (copied, "ont été effacées")):
        later.page.get_by_label("Votre code de retrait").fill(typed)
        later.press("Me retirer et tout effacer")
        expect(later.page.locator("main")).to_contain_text(shown)
        audit(later, axe)
    assert later.page.context.cookies() == []
    page.reload()
    visitor.sees("Votre participation est retirée")
