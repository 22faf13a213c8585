"""A small, valid partial-prompting dataset from the card's examples, to change at will."""

import io
import json
import zlib
from functools import partial

from PIL import Image

from annotation.files.fileset import FileSet

SIZE = (12, 8)
CATEGORIES = {"wall": (1, 0), "apple": (2, 1), "pear": (3, 1)}  # id, isthing
SHOWN = {"one": ["apple"], "both": ["apple", "pear"], "two": ["apple", "apple"], "pear": ["pear"]}
SHOWN |= {"far": ["apple"], "odd": ["pear"], "spare": ["pear", "pear"]}


def png(seed="", size=SIZE):
    out = io.BytesIO()
    Image.new("RGB", size, tuple(zlib.crc32(seed.encode()).to_bytes(4)[:3])).save(out, "PNG")
    return out.getvalue()


def files_of(contents, origin="set"):
    encoded = {n: c.encode() if isinstance(c, str) else c for n, c in contents.items()}
    return FileSet(origin, {name: partial(bytes, content) for name, content in encoded.items()})


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def _segments(image_id):
    boxes = [(label, [4 * n, 1, 3, 2]) for n, label in enumerate(SHOWN[image_id])]
    return [
        {
            "id": 300 + n,
            "category_id": CATEGORIES[label][0],
            "category": label,
            "isthing": CATEGORIES[label][1],
            "bbox": box,
            "area": box[2] * box[3],
            "attributes": {"depicted": True} if label == "pear" else None,
        }
        for n, (label, box) in enumerate([*boxes, ("wall", [0, 4, 12, 4])])
    ]


def mask(image_id, size=SIZE):
    image, out = Image.new("RGB", size), io.BytesIO()
    for segment in _segments(image_id):
        x, y, w, h = segment["bbox"]
        image.paste((segment["id"] % 256, segment["id"] // 256, 0), (x, y, x + w, y + h))
    image.save(out, "PNG")
    return out.getvalue()


def _row(sample_id, image_id, prompt, number, **fields):
    objects = [
        {
            "segment_id": segment["id"],
            "label": segment["category"],
            "mentioned": segment["category"] in prompt,
            "negated": False,
            "bbox": segment["bbox"],
            "area": segment["area"],
            "attributes": segment["attributes"] and '{"depicted": true}',
        }
        for segment in _segments(image_id)
    ]
    return {
        "file_name": f"images/{image_id}.png",
        "sample_id": sample_id,
        "prompt": prompt,
        "case_id": "C2",
        "category": "C",
        "category_name": "Optional addition",
        "subcategory": "Competing object",
        "case_variant": None,
        "relation": "match",
        "mismatch_type": None,
        "target": None,
        "target_group": None,
        "modulators": None,
        "hypothetical_score": 5,
        "visual_style": "svg-illustration",
        "role": "minimal_pair",
        "control_type": None,
        "attention_check": False,
        "list": number,
        "pair_ids": [],
        "pair_axes": [],
        "pair_roles": [],
        "unmentioned_content": "a wall",
        "image_id": image_id,
        "factors": None,
        "image_source": "placeholder_svg_illustration",
        "description": None,
        "generation_prompt": None,
        "generation_seed": None,
        "segmentation": f"segmentation/{image_id}.png",
        "objects": objects,
    } | fields


def _in_pair(pair_id, axis, role):
    return {"pair_ids": [pair_id], "pair_axes": [axis], "pair_roles": [role]}


def _rows():
    added = {"relation": "addition", "target": "object", "target_group": "content", "role": "test"}
    absent = added | {"relation": "mismatch", "mismatch_type": "absent", "hypothetical_score": 1}
    absent |= dict.fromkeys(["case_id", "category", "category_name", "subcategory"])
    absent |= {"role": "control", "control_type": "absent", "attention_check": True}
    extra = added | {"relation": "mismatch", "mismatch_type": "wrong", "target": "count"}
    extra |= {"case_id": "C3", "subcategory": "Extra instance", "case_variant": "plain"}
    photo = {"visual_style": "photo", "image_source": "generated:qwen2.1", "generation_seed": 7}
    photo |= {"modulators": {"salience": "low"}, "factors": {"background": "rich"}}
    rows = [
        _row("S01", "one", "an apple", 0, **_in_pair("P-C2", "image", "reference")),
        _row("S02", "both", "an apple", 1, **added, **_in_pair("P-C2", "image", "test")),
        _row("S03", "two", "two apples", 0, **_in_pair("X-COUNT", "prompt", "reference")),
        _row("S04", "two", "an apple", 1, **extra, **_in_pair("X-COUNT", "prompt", "test")),
        _row("S05", "far", "a small apple", 0, **photo),
        _row("S06", "pear", "a banana", 0, **absent),
        _row("S07", "pear", "a chair", 1, **absent),
        _row("S08", "odd", "a dog", 0, **absent),
        _row("S09", "odd", "a cat", 1, **absent),
    ]
    rows[1]["hypothetical_score"], rows[3]["hypothetical_score"] = 4, 2
    return rows


def _pair(pair_id, axis, family, cases, shared, reference, test):
    return {
        "pair_id": pair_id,
        "axis": axis,
        "family_expected": family,
        "family_human": None,
        "cases": cases,
        "prompt": shared if axis == "image" else None,
        "image_id": shared if axis == "prompt" else None,
        "varies": "the fruit",
        "controlled": True,
        "members": [
            {"sample_id": reference, "role": "reference"},
            {"sample_id": test, "role": "test"},
        ],
    }


def _group(group_id, axis, *members):
    return {
        "group_id": group_id,
        "axis": axis,
        "prompt": members[0][1] if axis == "image" else None,
        "visual_style": "svg-illustration",
        "varies": "the fruit",
        "ranking_human": None,
        "ranking_hypothetical": [member[axis == "prompt"] for member in members],
        "members": [
            {"image_id": i, "file_name": f"images/{i}.png", "prompt": prompt, "sample_id": sample}
            for i, prompt, sample in members
        ],
    }


class SmallDataset:
    """S01 to S05 are items and S06 to S09 checks. The image `spare` is only in GR-APPLE."""

    def __init__(self):
        self.rows = _rows()
        self.pairs = [
            _pair("P-C2", "image", "open", ["C2"], "an apple", "S01", "S02"),
            _pair("X-COUNT", "prompt", "sensitivity", ["C2", "C3"], "two", "S03", "S04"),
        ]
        apples = {"one": "S01", "both": "S02", "two": "S04", "spare": None}
        prompts = {"two apples": "S03", "an apple": "S04", "a banana": None}
        self.groups = [
            _group("GR-APPLE", "image", *((i, "an apple", s) for i, s in apples.items())),
            _group("GR-TWO-PROMPTS", "prompt", *(("two", p, s) for p, s in prompts.items())),
        ]
        self.segments = {image_id: _segments(image_id) for image_id in SHOWN}
        self.categories = [
            {"id": n, "name": name, "isthing": t} for name, (n, t) in CATEGORIES.items()
        ]
        self.other = {}  # further files by name; None takes one away

    def contents(self):
        contents = {
            "data/metadata.jsonl": jsonl(self.rows),
            "pairs/pairs.jsonl": jsonl(self.pairs),
            "groups/groups.jsonl": jsonl(self.groups),
            "segmentation/categories.json": json.dumps(self.categories),
        }
        for image_id, segments in self.segments.items():
            contents[f"data/images/{image_id}.png"] = png(image_id)
            contents[f"segmentation/{image_id}.png"] = mask(image_id)
            contents[f"segmentation/{image_id}.json"] = json.dumps({"segments_info": segments})
        return {name: c for name, c in (contents | self.other).items() if c is not None}

    def files(self):
        return files_of(self.contents())

    def write(self, folder):
        return write_files(folder, self.contents())


def write_files(folder, contents):
    files = files_of(contents)
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files.read(name))
    return folder
