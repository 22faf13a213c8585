"""What a study's page makes people download before its first trial."""

import re

import pytest

from tests.benchmark_studies import PARTONOMY, import_benchmark, write_perception
from tests.conftest import ROOT
from tests.studies import make_study

pytestmark = pytest.mark.django_db

STATIC = ROOT / "static"
BOTH = 'rank_by = "prompt"\nmarks = true\n'
EVERYTHING = BOTH + 'compare = true\n[[profile]]\nname = "a"\nquestion = "A?"'


def loaded(client, folder, toml):
    make_study(folder, toml=toml)
    return named_by(client, "pilot")


def named_by(client, slug):
    page = re.sub(r"(?s)<template.*?</template>", "", client.get(f"/s/{slug}/").text)
    return set(re.findall(r'"/static/([\w/]+\.(?:js|css))"', page))


@pytest.mark.parametrize(("toml", "limit"), [("", 40_000), (BOTH, 50_000), (EVERYTHING, 51_200)])
def test_script_and_style_stay_light(client, tmp_path, toml, limit):
    assert sum((STATIC / name).stat().st_size for name in loaded(client, tmp_path, toml)) <= limit


def test_a_plain_study_loads_nothing_optional(client, tmp_path):
    optional = "ranking|drag|marks|profile|comparison|text|choice|region|magnify|paint"
    assert [name for name in loaded(client, tmp_path, "") if re.search(optional, name)] == []


def test_the_page_names_every_module_so_that_they_load_side_by_side(client, tmp_path):
    files = {file.relative_to(STATIC).as_posix() for file in STATIC.glob("annotator/**/*.*")}
    after_finishing = {"annotator/comparison.js", "annotator/comparison.css"}
    questions = {"perception": write_perception(tmp_path), "partonomy": PARTONOMY}
    named = loaded(client, tmp_path, EVERYTHING)
    for slug, path in questions.items():
        import_benchmark(path, slug, "[lists]\nsample = 2", tmp_path)
        named |= named_by(client, slug)
    assert files - named == after_finishing
