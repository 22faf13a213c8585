import re

from tests.conftest import ROOT

STATIC = ROOT / "static"


def test_script_and_style_stay_under_50_kb():
    files = [STATIC / "base.css", *(STATIC / "annotator").rglob("*.*")]
    assert sum(file.stat().st_size for file in files) <= 50_000


def test_the_page_names_every_module_so_that_they_load_side_by_side():
    page = (ROOT / "templates" / "annotator" / "page.html").read_text(encoding="utf-8")
    modules = {file.relative_to(STATIC).as_posix() for file in STATIC.glob("annotator/**/*.js")}
    assert set(re.findall(r"annotator/[\w/]+\.js", page)) == modules
