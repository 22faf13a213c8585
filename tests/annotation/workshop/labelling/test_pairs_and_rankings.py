import pytest

from annotation.workshop.labelling import Outcome, label_records
from tests.labelled_rows import row

REFERENCE = row("an apple", "C1 reference", "apple, floor")


def pair_of(pair_id, reference, *tests, style="svg-illustration"):
    axis = "image" if reference["prompt"] == tests[0]["prompt"] else "prompt"
    return [
        record
        | {
            "sample_id": f"S{number}",
            "image_id": f"I{number}" if axis == "image" else "I",
            "visual_style": style,
            "pair_ids": [pair_id],
            "pair_axes": [axis],
            "pair_roles": ["test" if number else "reference"],
        }
        for number, record in enumerate([reference, *tests])
    ]


def test_a_pair_is_built_from_its_rows():
    rows = pair_of("P-1", REFERENCE, row("an apple", "control absent"))
    assert label_records(rows).pairs == [
        {
            "pair_id": "P-1",
            "axis": "image",
            "family_expected": "sensitivity",
            "family_human": None,
            "cases": ["C1", "control"],
            "prompt": "an apple",
            "image_id": None,
            "varies": None,
            "controlled": True,
            "members": [
                {"sample_id": "S0", "role": "reference"},
                {"sample_id": "S1", "role": "test"},
            ],
        }
    ]


@pytest.mark.parametrize(
    ("pair_id", "tests", "family"),
    [
        ("P-A2", ["A2 typical background=rich"], "invariance"),
        ("X-BG", ["A2 typical background=simple", "A2 typical background=rich"], "invariance"),
        ("P-C1", ["C1 typical"], "invariance"),
        ("X-DOSE", ["C1 typical dose=1", "C1 typical dose=3"], "open"),
        ("P-A2", ["A2 atypical"], "open"),
        ("P-C2", ["C2"], "open"),
        ("P-D1", ["D1 small"], "open"),
        ("P-C3", ["C3 plain"], "sensitivity"),
        ("P-C1", ["C1 typical", "C1 incongruous-semantic"], None),
        ("P-A2", ["A2 viewpoint"], None),
    ],
)
def test_expected_family(pair_id, tests, family):
    rows = pair_of(pair_id, REFERENCE, *(row("an apple", says) for says in tests))
    assert label_records(rows).pairs[0]["family_expected"] == family


def test_photos_are_controlled_only_when_the_prompt_is_what_varies():
    images = pair_of("P", REFERENCE, row("an apple", "C2"), style="photo")
    prompts = pair_of("P", REFERENCE, row("a pear", "control absent"), style="photo")
    by_image, by_prompt = (label_records(rows).pairs[0] for rows in (images, prompts))
    assert (by_image["controlled"], by_image["image_id"]) == (False, None)
    assert (by_prompt["controlled"], by_prompt["image_id"], by_prompt["prompt"]) == (
        True,
        "I",
        None,
    )


def test_a_pair_gains_members_freely_and_loses_them_only_when_told():
    rows = pair_of("P", REFERENCE, row("an apple", "C2"))
    kept = {"sample_id": "S0", "role": "reference", "note": "mine"}
    line = {"pair_id": "P", "family_human": "open", "varies": "a pear", "members": [kept]}
    (grown,) = label_records(rows, [line]).pairs
    assert grown["members"] == [kept, {"sample_id": "S1", "role": "test"}]

    stale = line | {"members": [kept, {"sample_id": "gone", "role": "test"}]}
    assert label_records(rows, [stale]).pairs[0]["members"] == stale["members"]
    (mended,) = label_records(rows, [stale], overwrite=["members"]).pairs
    assert mended == grown
    assert (mended["family_human"], mended["varies"]) == ("open", "a pear")


def ranking(axis, members):
    rows = [
        record | {"sample_id": name, "image_id": name if axis == "image" else "I"}
        for name, record in members.items()
    ]
    group = {"group_id": "G", "axis": axis, "members": [{"sample_id": name} for name in members]}
    result = label_records(rows, groups=[group])
    return result.groups[0].get("ranking_hypothetical"), result.decisions[-1]


def images(**members):
    return ranking("image", {name: row("a cat", says) for name, says in members.items()})


def test_simple_then_rich_then_plain_though_plain_scores_higher_than_rich():
    order, _ = images(
        plain="A2 typical background=clean",
        two="C3 plain",
        rich="A2 typical background=rich",
        rival="C2",
        simple="A2 typical background=simple",
    )
    assert order == ["simple", "rich", "plain", "rival", "two"]


def test_fewer_additions_rank_first():
    order, _ = images(ten="C1 typical dose=10", none="C1 typical dose=0", one="C1 typical dose=1")
    assert order == ["none", "one", "ten"]


def test_a_tie_is_reported_and_not_broken():
    order, decision = images(robin="A1 typical", penguin="A1 atypical", flamingo="A1 atypical")
    assert order is None
    assert decision.outcome is Outcome.UNSETTLED
    assert decision.rule == "the rules do not order 'penguin', 'flamingo'"


def test_a_wrong_detail_ranks_below_every_true_prompt_however_short():
    prompts = {
        "short": row("a woman", "F1 reference added=0"),
        "wrong": row("a tall woman in a red hat on a wooden chair", "F1 attribute added=4"),
        "full": row("a woman in a blue hat on a chair", "F1 added=3 error=null"),
        "half": row("a woman on a chair", "", relation="addition"),
    }
    order, _ = ranking("prompt", prompts)
    assert order == [prompts[name]["prompt"] for name in ("full", "half", "short", "wrong")]


def test_a_member_without_a_row_needs_a_score_of_its_own():
    rows = [row("a cat", "C2")]
    members = [{"image_id": "I1", "sample_id": None}, {"image_id": "I2", "sample_id": None}]
    group = {"group_id": "G", "axis": "image", "prompt": "a cat", "members": members}
    assert "'I2'" in label_records(rows, groups=[group]).decisions[-1].rule
    members[1]["hypothetical_score"] = 5
    assert label_records(rows, groups=[group]).groups[0]["ranking_hypothetical"] == ["I2", "I1"]


def test_an_authors_ranking_by_sample_id_is_understood():
    rows = [row("a cat", "C2"), row("a cat", "A1 typical", sample_id="S2", image_id="I2")]
    members = [{"sample_id": "S1"}, {"sample_id": "S2"}]
    outcomes = []
    for own in (["S2", "S1"], ["S1", "S2"]):
        group = {"group_id": "G", "axis": "image", "members": members, "ranking_hypothetical": own}
        outcomes.append(label_records(rows, groups=[group]).decisions[-1].outcome)
    assert outcomes == [Outcome.CONFIRMED, Outcome.DISPUTED]
