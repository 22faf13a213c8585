"""Studies that the release stored, analysed and left half-way must go on as they were.

All of format-1-studies was written by commit a9a1ec6, with simulated or scripted answers:

pairs   French, with both verdicts, groups, hypotheses, marks and a metric
live    open, its target changed after the import; page.json is a page left open in it
series  open, with a `series_id` that the release ignored in building its lists
draft   never opened, on a scale of its own
parts   Partonomy, with a model's predictions; page.json stops between two locked steps
see     PerceptionBench, graded by a stand-in judge, with a model's answers
"""

import csv
import hashlib
import io
import json
import zipfile
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest

from tests.installation import Installation
from tests.visitors import Visitor

SPECIMEN = Path(__file__).parent / "format-1-studies"
RELEASED = json.loads((SPECIMEN / "studies.json").read_text())
STUDIES = RELEASED["studies"]
ANALYSED = ["pairs", "parts", "see"]


def differences(then, now, path=""):
    """Where `now` lacks or changes a value of `then`. A later version may add keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key in now:
                yield from differences(value, now[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is gone"
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, values in enumerate(zip(then, now, strict=True)):
            yield from differences(*values, f"{path}[{index}]")
    elif now != (pytest.approx(then, rel=1e-5, abs=1e-7) if isinstance(then, float) else then):
        yield f"{path} was {then!r:.200} and is {now!r:.200}"


def assert_kept(then, now):
    found = list(differences(then, now))
    assert not found, "\n".join(found[:40])


def unpack(name, folder):
    with zipfile.ZipFile(SPECIMEN / name) as archive:
        archive.extractall(folder)


def upgraded_home(folder):
    installation = Installation(folder, sqlite=True)
    unpack("home.zip", installation.home)
    return installation


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """For checks that change no answer."""
    return upgraded_home(tmp_path_factory.mktemp("released"))


def download(site, path):
    headers = {"Authorization": f"Bearer {RELEASED['api_token']}"}
    return urlopen(Request(f"{site}/api/v1/studies/{path}", headers=headers)).read()


def check_exports(site, postgresql):
    exports = sorted(SPECIMEN.glob("*/*.csv"))
    assert len(exports) == 25
    for export in exports:
        path = f"{export.parent.name}/exports/{export.name}"
        then = export.read_bytes().decode()
        if postgresql:  # where the release, too, writes the keys of `judged_with` in this order
            version, temperature = '""prompt_version"": 1', '""temperature"": 0.3'
            then = then.replace(f"{version}, {temperature}", f"{temperature}, {version}")
        assert download(site, path).decode() == then, path


def check_plans(site):
    for slug, then in STUDIES.items():
        now = json.loads(download(site, slug))
        assert now["fingerprint"] == then["fingerprint"], slug
        assert now["annotators_per_list"] == then["annotators_per_list"], slug
        assert now["link"] == f"{site}/s/{slug}/"


def check_page_finishes(site, slug):
    """Replay what the release's scripts send next, retries too, and expect its replies."""
    page = json.loads((SPECIMEN / slug / "page.json").read_text())
    # A token holds nothing that changes, but a later version may hand out another.
    session = dict(page["session"])
    visitor, returning = Visitor(slug, site), Visitor(slug, site)
    visitor.token = session.pop("token")
    intro = {key: value for key, value in page["intro"].items() if key != "minutes"}  # estimated
    assert_kept(intro, visitor.call("GET", f"studies/{slug}/intro")[1])
    assert_kept(session, visitor.call("GET", "session")[1])
    assert returning.knock(page["resume_key"]) == (200, None)
    assert_kept(session, returning.session)
    for address, sha256 in page["images"].items():
        assert hashlib.sha256(urlopen(site + address).read()).hexdigest() == sha256

    for sent in page["next"]:
        status, reply = visitor.call(sent["method"], sent["path"], sent["body"])
        assert status == sent["status"], (sent["path"], reply)
        assert_kept(sent["reply"], reply)

    def stored():
        table = download(site, f"{slug}/exports/answers.csv").decode("utf-8-sig")
        rows = csv.DictReader(io.StringIO(table, newline=""))
        return [row for row in rows if row["annotator"] == session["annotator"]]

    assert_kept(page["answers"], stored())
    urlopen(f"{site}/s/{slug}/withdraw/", urlencode({"receipt": session["receipt"]}).encode())
    assert stored() == []


def check_everything_goes_on(installation):
    with installation.serve("--no-worker") as site:
        check_exports(site, postgresql=bool(installation.server_url))
        check_plans(site)
        check_page_finishes(site, "live")
        check_page_finishes(site, "parts")


def test_a_home_folder_gives_the_same_exports_and_open_pages_finish(tmp_path):
    check_everything_goes_on(upgraded_home(tmp_path))


def test_a_backup_gives_the_same_exports_and_open_pages_finish(installation):
    assert installation.run("restore", SPECIMEN / "backup.zip").stderr == ""
    check_everything_goes_on(installation)


@pytest.mark.parametrize("slug", STUDIES)
def test_importing_again_changes_nothing(home, slug, tmp_path):
    unpack("sources.zip", tmp_path)
    assert "nothing changed" in home.run("import_dataset", tmp_path / slug, "--study", slug).stdout
    assert_kept(STUDIES[slug], json.loads(home.run("study", "show", slug, "--json").stdout))


@pytest.mark.parametrize("source", ["study", "bundle"])
@pytest.mark.parametrize("slug", ANALYSED)
def test_the_analysis_gives_the_released_results(home, slug, source, tmp_path):
    given = slug if source == "study" else SPECIMEN / slug / "bundle.zip"
    home.run("analyze", f"--{source}", given, "--out", tmp_path / "out", "--no-figures")
    then = json.loads((SPECIMEN / slug / "results.json").read_text())
    del then["version"]
    assert_kept(then, json.loads((tmp_path / "out" / "results.json").read_text()))
