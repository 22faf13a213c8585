import json
import subprocess
import sys
from collections import Counter

from tests.published_shape import write_published_shape


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_sixty_simulated_annotators_a_list_recover_what_was_planted(installation, tmp_path):
    dataset = write_published_shape(tmp_path / "dataset")
    installation.run("import_dataset", dataset, "--study", "planted", "--open")
    installation.run("simulate", "--seed", 1)
    installation.run("analyze", "--out", tmp_path / "out", "--no-figures")

    people = installation.rows("annotators")
    kept = [p["list"] for p in people if (p["status"], p["excluded"]) == ("finished", "false")]
    assert Counter(kept) == {str(number): 60 for number in range(10)}
    honest = [person["excluded"] for person in people if person["simulated_kind"] == "honest"]
    assert honest.count("true") <= 0.02 * len(honest)

    pairs = lines(tmp_path / "out/dataset/pairs/pairs.jsonl")
    planted = [pair for pair in pairs if pair["family_expected"] != "open"]
    found = [pair["family_human"] == pair["family_expected"] for pair in planted]
    groups = lines(tmp_path / "out/dataset/groups/groups.jsonl")
    ordered = [group["ranking_human"] == group["ranking_hypothetical"] for group in groups]
    assert len(found) >= 50
    assert sum(found) >= 0.95 * len(found)
    assert sum(ordered) >= 0.95 * len(ordered) > 0


def test_a_web_worker_loads_none_of_the_analysis(installation):
    script = (
        "import sys, studyapp.wsgi, studyapp.server, studyapp.urls;"
        "import studyapp.management.commands.serve;"
        "print({'torch', 'pandas', 'matplotlib', 'scipy'} & set(sys.modules))"
    )
    env = installation.env | {"DJANGO_SETTINGS_MODULE": "studyapp.settings"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "set()\n"


def test_the_migrations_match_the_models(installation):
    installation.run("study", "list")
    assert "No changes" in installation.run("makemigrations", "--check", "--dry-run").stdout
