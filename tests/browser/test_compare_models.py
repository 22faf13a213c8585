"""From an empty server, through three folders and votes on a phone, to the paper's table."""

import csv
import re
import zipfile
import zlib
from collections import Counter
from math import dist

import pytest
from playwright.sync_api import expect

from tests.browser.test_console import click, console, prolific, shows  # noqa: F401
from tests.browser.visitor import PIXELS
from tests.latex import compile_latex
from tests.system_folders import PROMPTS, numbered, write_folders

pytestmark = pytest.mark.browser

SYSTEMS = ("ours", "sdxl_1.0", "baseline")  # as the voter likes them
NAMES = numbered(*SYSTEMS, numbers=range(4))
COLOURS = {name: tuple(zlib.crc32(name.encode()).to_bytes(4)[:3]) for name in NAMES}


def vote(voter):
    """For the image of the prompt, and then for the better system; the first prompt is a tie."""
    prompt = PROMPTS.index(voter.page.locator(".words").inner_text())
    pixels = voter.page.locator(".stage .pair img").evaluate_all(PIXELS)
    shown = [min(NAMES, key=lambda name: dist(COLOURS[name], pixel)) for pixel in pixels]
    a, b = ((not n.endswith(f"/{prompt}.png"), SYSTEMS.index(n.partition("/")[0])) for n in shown)
    is_check = a[0] or b[0]
    choice = "Tie" if prompt == 0 and not is_check else "Image A" if a < b else "Image B"
    voter.use(voter.page.get_by_role("radio", name=choice))
    voter.page.wait_for_timeout(1200)  # or the rules take them for a script
    voter.confirm()


def test_from_three_folders_to_the_leaderboard(console, visit, tmp_path):  # noqa: F811
    page, sweep = console.page, console.sweep
    folder = write_folders(tmp_path / "outputs", NAMES, PROMPTS[:3])
    for prompts, then in ((3, "so it is 1 line short"), (4, "12 images of 3 systems")):
        write_folders(folder, [], PROMPTS[:prompts])
        click(page, "New study" if prompts == 3 else "Go back")
        page.get_by_label("Which model is better").check()
        page.get_by_label("Name").fill("pilot")
        page.locator("[webkitdirectory]").set_input_files(folder)
        sweep.check()
        click(page, "Check and import")
        shows(page, then)
    expect(page.locator(".matched img").last).not_to_have_js_property("naturalWidth", 0)
    sweep.check()
    page.get_by_label("People on each item").fill("1")
    click(page, "Yes, make the study")
    shows(page, "the chance to detect a win rate of 60%")
    click(page, "Freeze the plan and open")
    shows(page, f"{sweep.site}/s/pilot/")

    voter, replies = visit("touch"), []
    voter.page.on("response", lambda reply: replies.append(reply))
    voter.consent(f"{sweep.site}/s/pilot/")
    voter.press("Continue")
    for number, button in ((1, "Continue"), (2, "Start the study")):
        voter.is_at(f"Practice {number}")
        voter.use(voter.page.get_by_role("radio", name="Image A"))
        voter.confirm()
        expect(voter.page.locator(".feedback")).to_contain_text("fits the description")
        voter.press(button)
    for trial in voter.session["trials"]:
        voter.is_at(trial["position"])
        vote(voter)
    voter.finish()
    seen = "".join(
        r.url + (r.text() if "/api/" in r.url and r.status != 204 else "") for r in replies
    )
    assert not re.search('sdxl|baseline|ours[/_"]', seen)

    click(page, "Results", "Run the analysis")
    shows(page, "Up to date")
    files = f"{sweep.site}/studies/pilot/results/files/"
    table = page.request.get(f"{files}comparisons.csv").body().decode("utf-8-sig")
    rows = list(csv.DictReader(table.splitlines()))
    assert {row["excluded"] for row in rows} == {"false"}
    votes = [row for row in rows if row["attention_check"] == "false"]
    winners = Counter(row.get(row["winner"], "tie") for row in votes)
    assert (winners, len(rows)) == ({"ours": 6, "sdxl_1.0": 3, "tie": 3}, 16)
    board = page.request.get(f"{files}results.json").json()["leaderboard"]["votes"]["preference"]
    assert [*board["systems"]] == [*SYSTEMS]
    assert board["systems"]["sdxl_1.0"]["elo"]["value"] == pytest.approx(1000)  # by symmetry

    with page.expect_download() as download:
        click(page, "All results")
    with zipfile.ZipFile(download.value.path()) as results:
        (tmp_path / "leaderboard.tex").write_bytes(results.read("tables/leaderboard.tex"))
    click(page, "Read the report")
    shows(page, "Systems by Elo rating")
    assert sweep.faults == []
    text, _ = compile_latex(tmp_path, ["leaderboard"])
    assert re.search(r"(?s)ours.*sdxl.1\.0\s+1,?000.*baseline", text)
