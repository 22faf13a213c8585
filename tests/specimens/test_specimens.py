"""What released versions wrote must open in this one, with nothing changed."""

import json
import re
import zipfile
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, Request, build_opener, urlopen

import pytest

from tests.installation import Installation
from tests.specimens.make import careful
from tests.visitors import Visitor

SPECIMENS = [path.parent for path in sorted(Path(__file__).parent.glob("*/access.json"))]
each_specimen = pytest.mark.parametrize("specimen", SPECIMENS, ids=lambda path: path.name)


def signed_in(site, access):
    browser = build_opener(HTTPCookieProcessor(CookieJar()))
    page = browser.open(f"{site}/login/").read().decode()
    form = {name: access[name] for name in ("username", "password")}
    form["csrfmiddlewaretoken"] = re.search(r'csrfmiddlewaretoken" value="(\w+)', page)[1]
    browser.open(f"{site}/login/", urlencode(form).encode())
    return browser


def check_everything_works(installation, specimen):
    access = json.loads((specimen / "access.json").read_text())
    with installation.serve("--no-worker") as site:
        exports = sorted((specimen / "exports").iterdir())
        assert len(exports) >= 6
        for export in exports:
            url = f"{site}/api/v1/studies/pilot/exports/{export.name}"
            request = Request(url, headers={"Authorization": f"Bearer {access['api_token']}"})
            assert urlopen(request).read().decode() == export.read_bytes().decode(), export.name

        report = signed_in(site, access).open(f"{site}/studies/pilot/results/report/").read()
        assert b"In place of a report" in report

        visitor = Visitor(site=site)
        visitor.token = access["session_token"]
        trials = visitor.call("GET", "session")[1]["trials"]
        image = next(url for trial in trials for url in trial["images"])
        assert urlopen(urljoin(site, image)).read()[8:12] == b"WEBP"
        left = [trial for trial in trials if not trial["answered"]]
        assert len(left) == len(trials) - 2
        assert visitor.answer(left, careful).complete()[0] == 200
        Visitor(site=site).arrive().finish(careful)


@each_specimen
def test_a_home_folder_opens(specimen, tmp_path):
    installation = Installation(tmp_path, sqlite=True)
    with zipfile.ZipFile(specimen / "home.zip") as home:
        home.extractall(installation.home)
    check_everything_works(installation, specimen)


@each_specimen
def test_a_backup_restores(specimen, installation):
    assert installation.run("restore", specimen / "backup.zip").stderr == ""
    check_everything_works(installation, specimen)


def test_specimens_are_small_and_name_no_machine():
    assert SPECIMENS
    for specimen in Path(__file__).parent.glob("format-*"):
        files = list(specimen.rglob("*.*"))
        limit = 300_000 if specimen in SPECIMENS else 1_500_000  # one study, or several
        assert sum(path.stat().st_size for path in files) < limit
        for path in files:
            contents = path.read_bytes()
            if path.suffix == ".zip":
                with zipfile.ZipFile(path) as archive:
                    contents = b"".join(map(archive.read, archive.namelist()))
            assert re.findall(rb"/(?:tmp|home|root|work|var|Users)/\w+", contents) == []
