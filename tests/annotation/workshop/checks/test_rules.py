"""One change to a valid dataset for each rule of the card."""

import pytest

from annotation.workshop.checks import check_dataset
from tests.small_dataset import SmallDataset, mask, png


def row(number, **fields):
    return lambda data: data.rows[number - 1].update(fields)


def pair(number, **fields):
    return lambda data: data.pairs[number - 1].update(fields)


def group(number, **fields):
    return lambda data: data.groups[number - 1].update(fields)


def member(index, **fields):
    return lambda data: data.groups[0]["members"][index].update(fields)


def first_object(**fields):
    return lambda data: data.rows[0]["objects"][0].update(fields)


def segment(**fields):
    return lambda data: data.segments["spare"][0].update(fields)


def file(name, content):
    return lambda data: data.other.update({name: content})


def both(*changes):
    return lambda data: [change(data) for change in changes]


def every_row(**fields):
    return lambda data: [own.update(fields) for own in data.rows]


QUAD = {"quad": "apple-pear", "omission": "none"}
F1 = {"case_id": "F1", "category": "F", "category_name": None, "subcategory": None}
AS_PHOTO = {"visual_style": "photo", "image_source": "generated:sd"}

ERRORS = [
    (row(5, case_id="E1"), "line 5, case_id: 'E1' is not one of A1"),
    (row(5, category="E"), "line 5, category: 'E' is not one of"),
    (row(5, category="A"), "line 5, category: is A, but C2 is in category C"),
    (row(4, case_variant="plane"), "case_variant: 'plane' is not one of plain, relation. Did you"),
    (row(5, case_variant="plain"), "case_variant: must be null: C2 has no variants"),
    (row(6, category="C"), "line 6, category: must be null"),
    (row(5, case_id=None), "line 5, case_id: is missing"),
    (row(5, relation="Match"), "line 5, relation: 'Match' is not one of"),
    (row(5, relation=None), "line 5, relation: is missing"),
    (row(4, mismatch_type="false"), "line 4, mismatch_type: 'false' is not one of"),
    (row(4, mismatch_type=None), "line 4, mismatch_type: is missing"),
    (row(2, mismatch_type="wrong"), "line 2, mismatch_type: must be null"),
    (row(2, target="colour"), "line 2, target: 'colour' is not one of"),
    (row(2, target=None), "line 2, target: is missing"),
    (row(1, target="object"), "line 1, target: must be null"),
    (row(1, target_group="content"), "line 1, target_group: must be null"),
    (
        row(2, target_group="setting"),
        "target_group: is setting, but the target object is in content",
    ),
    (row(5, modulators=["low"]), 'line 5, modulators: ["low"] is not an object'),
    (row(5, modulators={"size": "low"}), "line 5, modulators: 'size' is not one of"),
    (row(5, modulators={"salience": "high"}), "modulators, salience: 'high' is not one of low"),
    (row(5, hypothetical_score=6), "line 5, hypothetical_score: 6 is not from 1 to 5"),
    (row(5, visual_style="painting"), "line 5, visual_style: 'painting' is not one of"),
    (row(5, visual_style="svg-illustration"), "line 5, visual_style: is svg-illustration, but"),
    (row(5, image_source="generated:"), "line 5, image_source: 'generated:' is not one of"),
    (row(5, generation_seed="seven"), "line 5, generation_seed: 'seven' is not a whole number"),
    (row(5, description=3), "line 5, description: 3 is not text"),
    (row(5, role="reference"), "line 5, role: 'reference' is not one of"),
    (row(6, case_id="C2"), "line 6, case_id: must be null for a control"),
    (row(6, control_type=None), "line 6, control_type: is missing"),
    (row(6, control_type="colour"), "line 6, control_type: 'colour' is not one of"),
    (row(6, relation="addition"), "line 6, relation: must be mismatch"),
    (row(4, control_type="count"), "line 4, control_type: must be null"),
    (
        row(5, attention_check=True),
        "line 5, attention_check: is true, but the row is not a control",
    ),
    (row(6, factors=QUAD), "line 6, attention_check: must be false in an omission quad"),
    (row(5, factors={"quad": "q"}), "line 5, factors: needs quad and omission together"),
    (row(5, factors={"background": "busy"}), "factors, background: 'busy' is not one of"),
    (row(5, factors={"added": 1.5}), "factors, added: 1.5 is not a whole number"),
    (row(5, factors={"added": -1}), "factors, added: counts details"),
    (row(5, factors={"binding": "swapped"}), "factors, binding: is swapped, which is a mismatch"),
    (
        row(4, **F1, case_variant="count", factors={"added": 1, "error": "missing"}),
        "factors, error: is missing, but case_variant is count",
    ),
    (row(4, **AS_PHOTO), "line 4, visual_style: is 'photo', but 'svg-illustration' in S03"),
    (
        row(4, segmentation="segmentation/one.png"),
        "line 4, segmentation: is 'segmentation/one.png',",
    ),
    (row(9, image_id="other"), "image_id: data/images/odd.png is both 'odd' and 'other'"),
    (file("data/images/far.png", None), "line 5, file_name: there is no file"),
    (file("data/images/far.png", b"GIF"), "line 5, file_name: data/images/far.png is damaged"),
    (pair(1, axis=None), "pairs.jsonl, line 1, axis: is missing"),
    (pair(1, axis="prompt"), "line 1, axis: is prompt, so the members must share their image_id"),
    (pair(2, axis="image"), "line 2, axis: is image, so the members must share their prompt"),
    (pair(1, prompt="a pear"), "line 1, prompt: is 'a pear', but the members have 'an apple'"),
    (pair(2, image_id="one"), "line 2, image_id: is 'one', but the members have 'two'"),
    (row(3, prompt="an apple"), "line 2, members: have the same image and the same prompt"),
    (pair(1, family_expected="same"), "line 1, family_expected: 'same' is not one of"),
    (pair(1, family_human="same"), "line 1, family_human: 'same' is not one of"),
    (pair(1, controlled="yes"), "line 1, controlled: 'yes' is not true or false"),
    (lambda data: data.pairs[0]["members"].pop(), "line 1, members: a pair needs two members"),
    (lambda data: data.pairs.pop(), "line 3, pair_ids: pairs/pairs.jsonl has no pair X-COUNT"),
    (
        row(5, pair_ids=["P-C2"], pair_axes=["image"], pair_roles=["test"]),
        "line 5, pair_ids: pairs/pairs.jsonl does not list this row in P-C2",
    ),
    (row(1, pair_ids=[], pair_axes=[], pair_roles=[]), "members: lists S01, whose pair_ids do not"),
    (row(1, pair_roles=["test"]), "line 1, pair_roles: is test in P-C2, but reference in"),
    (row(1, pair_axes=["prompt"]), "line 1, pair_axes: is prompt for P-C2, but image in"),
    (row(1, pair_roles=[]), "line 1, pair_roles: has 0 values for 1 pair"),
    (
        both(file("pairs/pairs.jsonl", None), row(2, prompt="a pear")),
        "pair P-C2, axis: is image, so",
    ),
    (group(1, axis=None), "groups.jsonl, line 1, axis: is missing"),
    (group(1, prompt=None), "groups.jsonl, line 1, prompt: is missing"),
    (group(2, prompt="two apples"), "groups.jsonl, line 2, prompt: must be null"),
    (row(2, **AS_PHOTO), "line 1, members: mix the styles photo and svg-illustration"),
    (member(3, image_id="far", file_name="images/far.png"), "members: mix the styles"),
    (
        group(1, visual_style="photo"),
        "visual_style: is photo, but the members are svg-illustration",
    ),
    (group(1, visual_style="svg"), "groups.jsonl, line 1, visual_style: 'svg' is not one of"),
    (
        member(0, sample_id=None),
        "members: 'one' has no sample_id, but S01 has its image and prompt",
    ),
    (member(0, file_name="images/no.png"), "members[0], file_name: there is no file"),
    (member(0, file_name="images/two.png"), "members[0], file_name: is another image"),
    (group(1, ranking_hypothetical=["one", "both"]), "ranking_hypothetical: must name each member"),
    (group(2, ranking_human=["an apple"] * 3), "line 2, ranking_human: must name each member"),
    (row(4, list=0), "line 4, list: in list 0, S03 and S04 show the same image, two."),
    (row(2, list=0), "line 2, list: in list 0, S01 and S02 are members of the pair P-C2."),
    (row(7, list=0), "line 7, list: in list 0, S06 and S07 show the same image"),
    (row(5, list=None), "line 5, list: is empty for 1 item (S05)"),
    (file("segmentation/far.png", None), "line 5, segmentation: there is no mask"),
    (file("segmentation/far.json", None), "segmentation/far.json: there is no such file"),
    (file("segmentation/far.json", "{"), "segmentation/far.json, line 1, column 2: is not valid"),
    (file("segmentation/far.json", "{}"), "far.json, segments_info: must be a list of objects"),
    (file("segmentation/far.png", b"\x89PNG"), "segmentation/far.png: is damaged"),
    (
        file("segmentation/far.png", mask("far", (12, 9))),
        "is 12 × 9 pixels, but its image is 12 × 8",
    ),
    (file("segmentation/categories.json", None), "categories.json: is missing"),
    (file("segmentation/categories.json", "[1]"), "categories.json: must list categories"),
    (lambda data: data.categories.append({"id": 1, "name": "sky"}), "two categories with the id 1"),
    (lambda data: data.categories.append({"id": 9, "name": "wall"}), "with the name wall"),
    (lambda data: data.segments["spare"].pop(), "spare.png: has pixels with ids that"),
    (segment(id=999), "segments_info[0], id: no pixel of segmentation/spare.png has the id 999"),
    (segment(id=301), "segments_info[1], id: 301 is taken"),
    (segment(id=None), "segments_info[0], id: is missing"),
    (segment(area=7), "segments_info[0], area: is 7, but the pixels give 6"),
    (segment(bbox=[0, 1, 2, 1]), "bbox: is [0, 1, 2, 1], but the pixels give [0, 1, 3, 2]"),
    (segment(category_id=75), "category_id: 75 is not in segmentation/categories.json"),
    (segment(category="apple"), "category: is 'apple', but 3 is 'pear'"),
    (row(1, objects="apple"), "line 1, objects: must be a list of objects"),
    (lambda data: data.rows[0]["objects"].pop(0), "objects: lacks segment 300 ('apple')"),
    (first_object(segment_id=5), "objects[0], segment_id: 5 is not a segment"),
    (first_object(segment_id=301), "objects[1], segment_id: 301 is listed twice"),
    (first_object(label="pear"), "objects[0], label: is 'pear', but 'apple' in segmentation/one"),
    (first_object(area=5), "objects[0], area: is 5, but 6 in"),
    (first_object(bbox=[0, 0, 3, 2]), "objects[0], bbox: is [0, 0, 3, 2], but [0, 1, 3, 2] in"),
    (first_object(mentioned="yes"), "objects[0], mentioned: 'yes' is not true or false"),
    (first_object(negated=None), "objects[0], negated: is missing"),
    (first_object(attributes="depicted"), "objects[0], attributes: must be null, or JSON text"),
]

WARNINGS = [
    (row(5, subcategory="Rival"), "subcategory: is 'Rival', where the card has 'Competing object'"),
    (row(4, case_variant=None), "line 4, case_variant: is missing"),
    (row(6, mismatch_type="wrong"), "line 6, mismatch_type: is usually absent"),
    (row(5, hypothetical_score=4.5), "hypothetical_score: is 4.5. The card's scores are whole"),
    (row(6, hypothetical_score=5), "hypothetical_score: is 5, where the card expects 1 to 3"),
    (
        every_row(hypothetical_score=None),
        "hypothetical_score: is missing here and on 8 other lines",
    ),
    (every_row(relation=None), "line 1, relation: is missing here and on 8 other lines"),
    (row(5, factors={"backround": "rich"}), "Did you mean 'background'?"),
    (row(5, factors=QUAD), "factors, quad: apple-pear has the omissions none. A whole quad"),
    (row(7, prompt="a banana"), "line 7, prompt: S06 has the same image and the same prompt"),
    (
        file("data/images/far.png", png("one")),
        "line 5, file_name: is a copy of data/images/one.png",
    ),
    (file("data/images/old.png", png()), "no row or group uses old.png"),
    (pair(1, cases=["A1"]), 'line 1, cases: is ["A1"], but the members have ["C2"]'),
    (pair(1, family_expected=None), "line 1, family_expected: is missing"),
    (pair(2, controlled=False), "line 2, controlled: is false"),
    (
        both(
            row(1, **AS_PHOTO),
            file("groups/groups.jsonl", None),
            file("data/images/spare.png", None),
        ),
        "line 1, controlled: is true",
    ),
    (
        both(pair(1, pair_id="C2"), row(1, pair_ids=["C2"]), row(2, pair_ids=["C2"])),
        "pair_id: does not start with P-",
    ),
    (
        both(file("pairs/pairs.jsonl", None), row(1, pair_roles=["test"])),
        "members: has no reference",
    ),
    (both(file("pairs/pairs.jsonl", None), row(2, pair_roles=["control"])), "members: has no test"),
    (group(1, group_id="APPLE"), "group_id: does not start with GR-"),
    (group(1, ranking_hypothetical=None), "line 1, ranking_hypothetical: is missing"),
    (
        group(1, ranking_hypothetical=["two", "one", "both", "spare"]),
        "puts S04 above S01, though their scores are 2 and 5",
    ),
    (
        both(
            row(3, hypothetical_score=4),
            row(4, hypothetical_score=3),
            group(2, ranking_hypothetical=["an apple", "two apples", "a banana"]),
        ),
        "a prompt with an error is expected below every true one",
    ),
    (
        lambda data: [data.groups[1][key].pop() for key in ("members", "ranking_hypothetical")],
        "line 2, members: has 2 members",
    ),
    (both(row(2, list=2), row(6, list=None), row(8, list=None)), "have from 1 to 3 items"),
    (lambda data: [own.update(list=own["list"] + 1) for own in data.rows], "numbered 1 and 2"),
    (row(9, list=4), "line 9, list: list 4 has only checks"),
    (lambda data: data.rows.pop(), "list 1 does not have 2 attention checks"),
    (file("segmentation/spare.png", None), "segmentation: has no mask for spare"),
    (
        both(
            row(5, segmentation="masks/far.png"),
            file("masks/far.png", mask("far")),
            lambda data: data.other.update(
                {"masks/far.json": data.contents()["segmentation/far.json"]}
            ),
        ),
        "segmentation: is masks/far.png, where the card has segmentation/far.png",
    ),
    (
        lambda data: data.other.update({n: None for n in data.contents() if n.startswith("seg")}),
        "segmentation: is absent",
    ),
    (segment(isthing=0), "segments_info[0], isthing: differs"),
    (
        lambda data: data.segments["spare"].append({"id": 9, "category_id": 2, "area": 0}),
        "area: is 0: the object is wholly hidden",
    ),
    (lambda data: data.rows[0]["objects"].pop(), "objects: lacks segment 301 ('wall')"),
    (first_object(attributes='{"state": "cut"}'), "objects[0], attributes: differ"),
    (file("data/train-00000-of-00001.parquet", "version https://git-lfs"), "not a whole Parquet"),
]

# What the card describes, or what later revisions do, and must not be taken for a mistake.
ALLOWED = {
    "as it is": lambda data: None,
    "an F1 control": row(5, **F1, role="control", factors={"added": 3, "error": None}),
    "a rich setting above a plain one": group(
        1, ranking_hypothetical=["both", "one", "two", "spare"]
    ),
    "a factor of one's own": row(5, factors={"lighting": "dusk"}),
    "null-filled modulators": row(5, modulators={"salience": "low", "typicality": None}),
    "a seed that pandas wrote": row(5, generation_seed=7.0),
    "an unknown column": every_row(licence="CC0"),
    "no lists": every_row(list=None),
    "a pool of checks": both(*(row(n, list=None) for n in (6, 7, 8, 9))),
    "no pairs.jsonl": file("pairs/pairs.jsonl", None),
    "filled-in results": both(
        pair(1, family_human="open"), group(1, ranking_human=["two", "one", "spare", "both"])
    ),
    "dropped columns": lambda data: [
        own.pop(name) for own in data.rows for name in ("target", "case_variant", "objects")
    ],
    "a check by category": row(
        6,
        category="attention_check",
        level="absent",
        attention_check=None,
        role=None,
        relation=None,
    ),
}


def checked(change):
    data = SmallDataset()
    change(data)
    return check_dataset(data.files())


@pytest.mark.parametrize(("change", "expected"), ERRORS, ids=[text for _, text in ERRORS])
def test_breaking_a_rule_is_an_error(change, expected):
    assert expected in "\n".join(map(str, checked(change).errors))


@pytest.mark.parametrize(("change", "expected"), WARNINGS, ids=[text for _, text in WARNINGS])
def test_the_unusual_is_only_a_warning(change, expected):
    report = checked(change)
    assert report.errors == ()
    assert expected in "\n".join(map(str, report.warnings))


@pytest.mark.parametrize("name", ALLOWED)
def test_what_the_card_allows_is_clean(name):
    report = checked(ALLOWED[name])
    assert (report.errors, report.warnings) == ((), ())


def test_the_readers_problems_and_the_cards_come_together_in_file_order():
    report = checked(both(segment(area=1), row(5, role="tset"), row(2, hypothetical_score="high")))
    assert [error.place for error in report.errors] == [
        "set/data/metadata.jsonl, line 2, hypothetical_score",
        "set/data/metadata.jsonl, line 5, role",
        "set/segmentation/spare.json, segments_info[0], area",
    ]


def test_an_error_is_not_repeated_as_a_warning():
    report = checked(group(1, ranking_hypothetical=["one"]))
    assert (len(report.errors), report.warnings) == (1, ())


@pytest.mark.parametrize("value", [None, True, -1.5, "x", [], [[]], [{}], {"a": {}}, [{"id": []}]])
def test_no_value_in_any_field_crashes_the_check(value):
    """Every field of a line at once, then each field of the nested objects."""

    def spoil(*records):
        for record in records:
            record.update(dict.fromkeys(set(record) - kept, value))

    kept = {"file_name", "sample_id", "prompt", "image_id", "pair_id", "group_id", "members"}
    assert checked(lambda data: spoil(data.rows[3], data.pairs[0], data.groups[0])).reading
    kept = {"id", "segment_id"}
    assert checked(lambda data: spoil(data.rows[0]["objects"][0], data.segments["far"][0])).errors
    assert checked(
        lambda data: spoil(data.groups[0]["members"][3], data.pairs[0]["members"][0])
    ).errors
