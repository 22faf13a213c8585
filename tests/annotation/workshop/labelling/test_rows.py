"""The dataset card's examples, with the labels and scores that its text gives them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.workshop.labelling import FIELDS, Outcome, label_records
from annotation.workshop.labelling.prompts import read_prompt
from tests.labelled_rows import row

ATYPICAL = {"typicality": "atypical"}
LOW = {"salience": "low"}
NEGATION = {"constraint": "negation"}
DETAILED = {"prompt_detail": "detailed"}
PARTIAL = {"prompt_detail": "partial"}
GROUPS = {
    None: None,
    "background": "setting",
    "object": "content",
    "count": "content",
    "attribute": "property",
    "relation": "property",
}
LEFT = "a cat to the left of a dog"
LONG = "a laptop, a desk lamp, a mug and a vase on a desk"
SUNNY = "chair, grass, sky, sun, cloud, tree"
CROWDED = "laptop, desk lamp, mug, desk"

# Prompt, what the row says of itself, what the image shows; then the gap, score and modulators.
CARD = [
    ("an apple", "A2 reference", "apple, background", "match", 5, None),
    ("a polar bear", "A2 typical", "polar bear, sea ice, sky", "match", 5, None),
    ("an apple", "A1 typical", None, "match", 5, None),
    ("a bird", "A1 atypical", "penguin", "addition attribute", 4, ATYPICAL),
    ("an apple", "A1 atypical", None, "addition attribute", 4, ATYPICAL),
    ("a chair on the grass", "A2 typical", SUNNY, "addition background", 4, None),
    ("a skyscraper", "A2 atypical", None, "addition background", 4, ATYPICAL),
    ("a birthday cake", "B1 realized", "cake, candle", "match", 5, None),
    ("a birthday cake", "B1 missing", "cake", "absent object", 2, None),
    ("a lonely tree in a field", "B2 implicit", "tree, tree, field", "wrong object", 1, NEGATION),
    ("a lonely tree", "B2 implicit", None, "wrong object", 1, NEGATION),
    ("a skyscraper with no other buildings", "B2 explicit", None, "wrong object", 1, NEGATION),
    ("a single apple", "C3 plain", None, "wrong count", 1, NEGATION),
    ("a laptop on a desk, with no lamp", "B2 explicit", CROWDED, "wrong object", 3, NEGATION),
    ("a laptop on a desk", "C1 typical", CROWDED, "addition object", 4, None),
    ("an apple on a table", "C1 incongruous-semantic", None, "addition object", 3, ATYPICAL),
    ("an apple on a table", "C1 incongruous-syntactic", None, "addition object", 3, ATYPICAL),
    ("an apple", "C2", "apple, pear", "addition object", 4, None),
    ("a chair on the grass", "C3 plain", None, "wrong count", 2, None),
    ("a chair", "C3 plain", None, "wrong count", 2, None),
    ("a cat to the left of a dog", "C3 relation", None, "wrong relation", 3, None),
    ("a cat and a box", "C4", None, "addition relation", 4, None),
    ("a dog", "C5", "dog, sunglasses", "addition attribute", 4, None),
    ("a sailboat", "D1 small", None, "addition background", 4, LOW),
    ("a handbag", "D1 small", None, "addition background", 4, LOW),
    ("a handbag", "D1 inverted", None, "addition object", 4, LOW),
    ("a laptop on a desk", "F1 reference added=0", CROWDED, "addition object", 4, PARTIAL),
    (LONG, "F1 missing added=3", CROWDED, "absent object", 3, DETAILED),
    (LONG, "F1 attribute", None, "wrong attribute", 3, DETAILED),
    (LONG, "F1 added=3 error=count", None, "wrong count", 3, DETAILED),
    (LONG, "F1 relation", None, "wrong relation", 3, DETAILED),
    (LONG, "F1 missing added=3 error=null", f"{CROWDED}, vase", "match", 5, DETAILED),
    ("a red apple", "G1", None, "addition attribute", 4, None),
    ("a banana", "control absent", "apple", "absent object", 1, None),
    ("a banana", "control absent", None, "absent object", 1, None),
    ("a cat and a box", "control absent", "cat, floor", "absent object", 2, None),
    ("an apple and a mug on a table", "control absent", "apple, table", "absent object", 3, None),
    ("a cat to the left of a dog", "control relation", None, "wrong relation", 2, None),
    ("a cat in a box", "control relation", None, "wrong relation", 2, None),
    ("a cat next to a box", "control relation", None, "wrong relation", 2, None),
    ("two apples", "control count", None, "wrong count", 2, None),
    ("a blue apple", "control attribute", None, "wrong attribute", 2, None),
    ("a blue mug and a red bowl", "control binding", None, "wrong attribute", 3, None),
    # A negation of the subject itself, and of something else
    ("an empty plate", "B2 implicit", None, "wrong object", 1, NEGATION),
    ("a sheep in a field, with no trees", "B2 explicit", None, "wrong object", 3, NEGATION),
    ("a field with no trees", "B2 explicit", None, "wrong object", 1, NEGATION),
    # The omission quad
    ("a cat", "C2 reference omission=none", None, "match", 5, None),
    ("a cat and a box", "C2 reference omission=none", "cat, box", "match", 5, None),
    ("a cat", "C2 omission=prompt", None, "addition object", 4, None),
    ("a cat and a box", "control absent omission=image", None, "absent object", 2, None),
    # The factorial series
    (LEFT, "A2 typical background=clean", None, "match", 5, None),
    ("an apple to the left of a mug", "A2 typical background=simple", None, "match", 5, None),
    (LEFT, "A2 typical background=rich", None, "addition background", 4, None),
    (LEFT, "A2 typical background=rich relation=inverted", None, "wrong relation", 2, None),
    ("two apples", "C2 count=correct extra=pear", None, "addition object", 4, None),
    ("an apple", "C1 typical dose=0", None, "match", 5, None),
    ("an apple", "C1 typical dose=10 animacy=animate", None, "addition object", 4, None),
    # References, which carry their pair's case and do not show it
    ("a chair", "C3 plain reference", "chair, grass", "match", 5, None),
    ("a lonely tree", "B2 implicit reference", "tree, field", "match", 5, NEGATION),
    ("a laptop on a desk, with no lamp", "B2 reference", "laptop, desk", "match", 5, NEGATION),
    ("a sailboat", "D1 small reference", "sailboat, sea, sun", "match", 5, None),
    ("an apple among other fruit", "C2 reference", "apple, pear", "match", 5, None),
    ("an apple", "C2 reference", "apple, pear", "addition object", 4, None),
]  # fmt: skip


def labelled(record, **options):
    result = label_records([record], **options)
    return result.rows[0], {decision.field: decision for decision in result.decisions}


@pytest.mark.parametrize(("prompt", "says", "shows", "gap", "score", "modulators"), CARD)
def test_the_cards_examples(prompt, says, shows, gap, score, modulators):
    kind, _, target = gap.partition(" ")
    is_error = kind in ("absent", "wrong")
    expected = {
        "relation": "mismatch" if is_error else kind,
        "mismatch_type": kind if is_error else None,
        "target": target or None,
        "target_group": GROUPS[target or None],
        "modulators": modulators,
        "hypothetical_score": score,
    }
    result, decisions = labelled(row(prompt, says, shows))
    assert {field: result[field] for field in expected} == expected
    assert all(decision.rule for decision in decisions.values())
    again, decisions = labelled(result, overwrite=list(decisions))
    assert again == result
    assert {decision.outcome for decision in decisions.values()} == {Outcome.CONFIRMED}


@pytest.mark.parametrize(
    ("prompt", "says", "shows", "field"),
    [
        ("a cup of coffee", "A2 viewpoint", "cup", "relation"),
        ("a chair on the grass", "A2 typical", None, "relation"),
        ("an apple", "A1", None, "relation"),
        ("an apple", "Z9", None, "relation"),
        ("a chair", "C3 plain reference", None, "relation"),
        ("a dog", "C5 reference", "dog, ball", "relation"),
        ("a single apple", "C2", "apple, pear", "relation"),
        ("an apple", "", "apple", "relation"),
        (LONG, "F1", None, "relation"),
        ("an apple", "control", None, "target"),
        ("a cat and a box", "control absent", None, "hypothetical_score"),
        ("a cat and a box", "control absent", "cat, box", "hypothetical_score"),
    ],
)
def test_what_the_fields_leave_open_is_not_guessed(prompt, says, shows, field):
    result, decisions = labelled(row(prompt, says, shows))
    assert decisions[field].outcome is Outcome.UNSETTLED
    assert field not in result
    assert "hypothetical_score" not in result


def test_the_rest_follows_from_what_the_author_settles():
    result, decisions = labelled(row("a cup of coffee", "A2 viewpoint", relation="addition"))
    assert decisions["relation"].outcome is Outcome.AUTHORED
    assert (result["target"], result["hypothetical_score"]) == ("background", 4)


def test_a_wrong_setting_scores_two():
    own = {"relation": "mismatch", "mismatch_type": "wrong", "target": "background"}
    result, _ = labelled(row("a skyscraper in a city", "", **own))
    assert (result["target_group"], result["hypothetical_score"]) == ("setting", 2)
    result, _ = labelled(row("a skyscraper in a city", "control absent", "skyscraper, desert"))
    assert (result["target"], result["hypothetical_score"]) == ("background", 2)


def test_an_authors_value_stays_and_the_row_stays_consistent_with_it():
    result, decisions = labelled(row("an apple", "C2", relation="match"))
    assert decisions["relation"].outcome is Outcome.DISPUTED
    assert decisions["relation"].derived == "addition"
    assert (result["relation"], result["target"], result["hypothetical_score"]) == (
        "match",
        None,
        5,
    )


def test_only_the_fields_named_are_overwritten():
    record = row("an apple", "C2", hypothetical_score=2, subcategory="Rival")
    result, _ = labelled(record, overwrite=["hypothetical_score"])
    assert (result["hypothetical_score"], result["subcategory"]) == (4, "Rival")
    assert record["hypothetical_score"] == 2


def test_a_modulator_that_no_rule_could_know_survives_overwriting():
    record = row("an apple", "C1 typical", modulators=PARTIAL | ATYPICAL)
    assert labelled(record, overwrite=["modulators"])[0]["modulators"] == PARTIAL


def test_a_case_gives_its_names_and_a_control_has_none():
    fields = ("category", "category_name", "subcategory")
    case, control = (labelled(row("a dog", says))[0] for says in ("C5", "control absent"))
    assert [case[field] for field in fields] == ["C", "Optional addition", "Modified subject"]
    assert [control[field] for field in fields] == [None, None, None]


def test_a_check_marked_by_its_category_stays_one():
    record = row("a banana", "", category="attention_check", level="absent")
    result, _ = labelled(record, overwrite=["category"])
    assert (result["category"], result["hypothetical_score"]) == ("attention_check", 1)


@pytest.mark.parametrize(
    ("prompt", "objects"),
    [
        ("apple", 1),
        ("a cup of coffee", 1),
        ("a black and white cat", 1),
        ("an apple and an orange", 2),
        ("a woman holding a bag", 2),
        ("a dog running and jumping in a park", 1),
        ("a lantern on top of a rock", 2),
        ("3 pears in front of 2 mugs", 2),
        ("a desk without a lamp or a mug", 1),
        (LONG, 5),
    ],
)
def test_how_many_objects_a_prompt_asks_for(prompt, objects):
    assert read_prompt(prompt).objects == objects


ODD = st.sampled_from(
    [None, "", 0, 2.5, True, "x", "match", "mismatch", "F1", "count", "control", "[1]", [], [1],
     [{"label": None}], {"added": 2}, {"dose": [1], "error": {}}, '{"background": "rich"}']
)  # fmt: skip
READ = ("case_id", "case_variant", "control_type", "role", "factors", "objects", *FIELDS[:9])


@given(st.sampled_from(CARD), st.dictionaries(st.sampled_from(READ), ODD), st.booleans())
def test_a_second_run_changes_nothing_whatever_the_row_holds(example, odd, overwrite):
    options = {"overwrite": FIELDS if overwrite else ()}
    once, _ = labelled(row(*example[:3]) | odd, **options)
    assert labelled(once, **options)[0] == once
