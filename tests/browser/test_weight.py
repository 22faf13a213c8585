"""What a study's page makes people download before its first trial."""

import gzip
import json
import re

import pytest

from annotation.domain.importing import import_study
from annotation.files.fileset import open_files
from annotation.importers.materials import gather_materials
from tests.benchmark_studies import PARTONOMY, import_benchmark, write_perception
from tests.browser.studies import write_every_type
from tests.conftest import ROOT
from tests.studies import make_study

pytestmark = pytest.mark.django_db

STATIC = ROOT / "static"
BOTH = 'rank_by = "prompt"\nmarks = true\n'
EVERYTHING = BOTH + 'compare = true\n[[profile]]\nname = "a"\nquestion = "A?"'


def fetch(client, name, **headers):
    return client.get(f"/static/{name}", headers={"accept_encoding": "gzip", **headers})


def loaded(client, folder, toml):
    make_study(folder, toml=toml)
    return named_by(client, "pilot")


def named_by(client, slug):
    page = re.sub(r"(?s)<template.*?</template>", "", client.get(f"/s/{slug}/").text)
    return set(re.findall(r'"/static/([\w/]+\.(?:js|css))"', page))


@pytest.mark.parametrize(
    ("toml", "source", "served"),
    [("", 43_500, 20_000), (BOTH, 56_500, 27_000), (EVERYTHING, 58_000, 28_000)],
)
def test_script_and_style_stay_light(client, tmp_path, toml, source, served):
    names = loaded(client, tmp_path, toml)
    assert sum((STATIC / name).stat().st_size for name in names) <= source
    assert sum(len(fetch(client, name).content) for name in names) <= served


def test_a_compressed_file_is_whole_and_is_not_sent_twice(client):
    reply = fetch(client, "annotator/main.js")
    assert gzip.decompress(reply.content) == (STATIC / "annotator/main.js").read_bytes()
    assert fetch(client, "annotator/main.js", if_none_match=reply["ETag"]).status_code == 304


def test_a_session_is_compressed(client, tmp_path):
    make_study(tmp_path, lists=1, items=60)
    accepts = {"accept_encoding": "gzip"}
    arrival = client.post(
        "/api/v1/studies/pilot/sessions", {"consent": True}, "application/json", headers=accepts
    )
    plain = gzip.decompress(arrival.content)
    bearer = {"authorization": f"Bearer {json.loads(plain)['token']}"}
    again = client.get("/api/v1/session", headers=accepts | bearer)
    assert gzip.decompress(again.content) == plain
    assert len(again.content) < len(plain) / 4


def test_a_plain_study_loads_nothing_optional(client, tmp_path):
    optional = "ranking|drag|marks|profile|comparison|text|choice|region|magnify|paint"
    optional += "|several|words|tiles|lists|back|qualification|unlock"
    assert [name for name in loaded(client, tmp_path, "") if re.search(optional, name)] == []


def test_the_page_names_every_module_so_that_they_load_side_by_side(client, tmp_path):
    files = {file.relative_to(STATIC).as_posix() for file in STATIC.glob("annotator/**/*.*")}
    after_finishing = {"annotator/comparison.js", "annotator/comparison.css"}
    questions = {"perception": write_perception(tmp_path), "partonomy": PARTONOMY}
    named = loaded(client, tmp_path, EVERYTHING)
    for slug, path in questions.items():
        import_benchmark(path, slug, "[lists]\nsample = 2", tmp_path)
        named |= named_by(client, slug)
    (tmp_path / "listed").mkdir()
    import_study("listed", gather_materials(open_files(write_every_type(tmp_path / "listed"))))
    assert files - (named | named_by(client, "listed")) == after_finishing
