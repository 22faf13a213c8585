"""The command, from its flags to its files."""

import json
import random

import pytest
from django.core.management import CommandError

from annotation.files.fileset import open_files
from annotation.importers.read import read_dataset
from tests.published_shape import read_lines, write_lines, write_published_shape
from tests.simulated_study import simulated_tables
from tests.studies import command, make_study, write_folder

TIFA_MODEL = "generator + (1|prompt_id) + (1|sample_id) + (1|annotator)"
FILLED = {
    "data/metadata.jsonl": {"mean_human_score", "n_human_ratings"},
    "pairs/pairs.jsonl": {"family_human"},
    "groups/groups.jsonl": {"ranking_human"},
}


def analyze(out, *flags):
    command("analyze", *flags, "--out", out, "--no-figures")
    return json.loads((out / "results.json").read_bytes(), parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def shape(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shape")
    dataset = write_published_shape(folder / "set")
    rows = [
        {"später": [1, {"a": None}], **row} for row in read_lines(dataset / "data/metadata.jsonl")
    ]
    rows.insert(3, rows[0] | {"sample_id": "S999", "human_study": False, "pair_ids": None})
    write_lines(dataset / "data/metadata.jsonl", rows)
    flags = ["--dataset", dataset]
    for name, table in simulated_tables(read_dataset(open_files(dataset)), 12, metrics=2).items():
        table.to_csv(folder / f"{name}.csv", index=False)
        flags += [f"--{name}", folder / f"{name}.csv"]
    return folder, flags, analyze(folder / "out", *flags)


def test_tifa160_gives_the_published_figures(public_data, tmp_path):
    folder = public_data / "tifa160"
    files = ("--ratings", folder / "ratings.csv", "--metrics", folder / "metrics.csv")
    results = analyze(tmp_path, *files, "--model", TIFA_MODEL)

    def values(estimates, *names):
        return [round(estimates[name]["value"], 4) for name in names]

    def row(metric):
        correlations = values(metric, "pearson", "spearman", "kendall")
        return correlations + values(metric["pairwise_accuracy"], "pooled", "per_prompt")

    counts, metrics = results["counts"], results["metrics"]
    assert [counts[name] for name in ("ratings", "annotators", "stimuli")] == [3995, 5, 800]
    alphas = values(results["agreement"]["alpha"], "nominal", "ordinal", "interval")
    assert alphas == [0.3969, 0.6854, 0.6844]
    assert row(metrics["clipscore_vitb32"]) == [0.2872, 0.2765, 0.1906, 0.5541, 0.5419]
    assert row(metrics["tifa_mplug-large"]) == [0.5903, 0.6082, 0.4703, 0.6374, 0.4594]
    ordinal = results["models"]["ordinal"]
    assert ordinal["log_likelihood"] == pytest.approx(-3918.9641, abs=0.01)
    term = ordinal["coefficients"]["generator[vq_diffusion]"]
    assert (term["estimate"], term["se"]) == pytest.approx((-0.875, 0.25715), abs=0.002)
    assert json.loads((tmp_path / "timings.json").read_bytes())["ordinal_fit"] > 0


def test_a_plain_folder_gets_its_own_file_back_with_the_published_means(public_data, tmp_path):
    folder = public_data / "avt"
    analyze(tmp_path, "--ratings", folder / "ratings.csv", "--dataset", folder)
    means = {
        row["sample_id"]: (round(row["mean_human_score"], 4), row["n_human_ratings"])
        for row in read_lines(tmp_path / "dataset/data/metadata.jsonl")
    }
    assert (means["craiyon_p11"], means["glide_p13"]) == ((3.8636, 22), (1.2273, 22))
    filled = (tmp_path / "dataset/metadata.csv").read_text().splitlines()
    original = (folder / "metadata.csv").read_text().splitlines()
    assert [line.rsplit(",", 2)[0] for line in filled] == original


@pytest.mark.parametrize("name", FILLED)
def test_filled_files_keep_every_line_field_and_order(shape, name):
    folder, _, _ = shape
    before, after = (read_lines(folder / part / name) for part in ("set", "out/dataset"))
    for old, new in zip(before, after, strict=True):
        assert list(new)[: len(old)] == list(old)
        assert set(new) == set(old) | FILLED[name]
        assert all(new[key] == old[key] for key in old.keys() - FILLED[name])
    assert sum(all(new[key] for key in FILLED[name]) for new in after) >= len(after) - 1


def test_results_have_the_fixed_keys_and_every_table_its_own_file(shape):
    folder, _, results = shape
    assert (results["format"], results["skipped"].keys() - {"exclusions"}) == (1, set())
    assert {"mae", "spearman"} <= results["hypotheses"].keys()
    for pair in results["pairs"].values():
        assert {"family_human", "family_expected", "reason", "contrasts"} <= pair.keys()
    for group in results["groups"].values():
        assert {"ranking_human", "n", "tau", "contrasts", "log_worth"} <= group.keys()
    page = (folder / "out/report.html").read_text(encoding="utf-8")
    assert {page.count(f">tables/{path.name}<") for path in folder.glob("out/tables/*")} <= {0, 1}


def test_row_order_and_hash_seed_change_nothing_and_no_home_is_made(shape, installation):
    folder, flags, _ = shape
    shuffled = list(flags)
    for index, path in enumerate(flags):
        if str(path).endswith(".csv"):
            header, *lines = path.read_text().splitlines()
            random.Random(1).shuffle(lines)
            shuffled[index] = installation.folder / path.name
            shuffled[index].write_text("\n".join([header, *lines]))
    installation.env |= {"PYTHONHASHSEED": "7", "DATABASE_URL": "postgres://nobody@/absent"}
    said = installation.run("analyze", *shuffled, "--no-figures").stdout
    assert said.startswith("SIMULATED DATA")
    assert said.endswith("Report: results/files/report.html\n")
    written = installation.folder / "results/files/results.json"
    assert written.read_bytes() == (folder / "out/results.json").read_bytes()
    assert not installation.home.exists()


def test_metrics_are_judged_by_the_hypotheses_without_ratings(shape, tmp_path):
    folder, _, _ = shape
    results = analyze(tmp_path, "--dataset", folder / "set", "--metrics", folder / "metrics.csv")
    assert results["counts"]["ratings"] == 0
    assert results["metrics"]["metric_1"]["pearson"]["value"] is None
    assert results["metrics"]["metric_1"]["hypothetical"]["pearson"]["value"] > 0.8


@pytest.mark.django_db
def test_a_study_its_bundle_and_its_exports_agree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    toml = 'rank_by = "prompt"\nmarks = true\n[analysis]\nmin_rankings = 2'
    make_study(tmp_path, toml=toml)
    command("simulate", "--annotators", 40, "--careless", 0.3, "--quitting", 0.2)
    command("study", "retire", "S13", "--reason", "blurred")
    (tmp_path / "m.csv").write_text("sample_id,m\nS00,9\nS01,4\nS02,5\nS10,8\nS11,7\nS13,1\nS12,2")
    command("import_metrics", "m.csv")
    command("export", "bundle", "--out", "b.zip")
    files = ["--dataset", "pilot", "--metrics", "m.csv"]
    for table in ("ratings", "rankings", "marks"):
        command("export", table, "--out", f"{table}.xlsx")
        files += [f"--{table}", f"{table}.xlsx"]

    command("analyze", "--no-figures")
    results = analyze(tmp_path / "bundle", "--bundle", "b.zip")
    stored = (tmp_path / "results/pilot/results.json").read_bytes()
    assert stored == (tmp_path / "bundle/results.json").read_bytes()
    assert analyze(tmp_path / "files", *files) | {"study": results["study"]} == results
    assert min(results["counts"][f"{who}_annotators"] for who in ("excluded", "unfinished")) > 0
    assert (results["counts"]["stimuli"], results["metrics"]["m"]["n"]) == (7, 6)

    changed = analyze(tmp_path / "changed", "--margin", 1, "--min-rankings", 2, "--min-ratings", 10)
    retirement, margin = changed["study"]["departures"]
    assert "blurred" in retirement
    assert margin == "The margin in this analysis is 1; the plan has 0.5."


@pytest.mark.django_db
def test_a_study_without_answers_gets_a_report_that_says_so(tmp_path):
    make_study(tmp_path, opened=False)
    assert analyze(tmp_path / "out")["counts"]["ratings"] == 0
    assert "No human answers were analysed" in (tmp_path / "out/methods.md").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--study", "a", "--ratings", "r.csv"], "--study and --ratings do not go together"),
        (["--dataset", "set"], "There is nothing to analyse"),
        (["--bundle", "set"], "has no study.json"),
        (["--ratings", "absent.csv"], "absent.csv: cannot be read"),
        (["--ratings", "r.csv", "--column", "rating"], "must look like rating=answer"),
        (["--ratings", "r.csv", "--model", "colour + (1|annotator)"], "colour"),
        (["--ratings", "r.csv", "--model", "__import__('os')"], "model"),
    ],
)
def test_a_mistake_writes_nothing(tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "set")
    (tmp_path / "r.csv").write_text("annotator,sample_id,rating\na,s,3\nb,s,4")
    with pytest.raises(CommandError, match=message):
        analyze(tmp_path / "out", *flags)
    assert not (tmp_path / "out").exists()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows",
    [["a,s,3"], [f"{who},{what},5" for who in "abc" for what in "stu"]],
    ids=["one", "all 5"],
)
def test_degenerate_ratings_give_reasons(tmp_path, rows):
    (tmp_path / "r.csv").write_text("\n".join(["annotator,sample_id,rating", *rows]))
    alpha = analyze(tmp_path / "out", "--ratings", tmp_path / "r.csv")["agreement"]["alpha"]
    assert alpha["ordinal"]["value"] is None
    assert alpha["ordinal"]["reason"]
