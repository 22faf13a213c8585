"""A generated dataset with the size and every field of the published partial-prompting set.

179 stimuli on 103 tiny images, in 10 lists with 2 attention checks each. The effects are planted
in `hypothetical_score`: a sensitivity pair drops by two points or more, and an invariance pair is
5 throughout. An open pair drops by a point at most and plants no family. A group's
`ranking_hypothetical` follows its members' scores, which all differ; an unrated member is last.
"""

import json
import random
from pathlib import Path

from PIL import Image

from annotation.design import vocabulary
from tests.published_series import KINDS, SETTINGS, all_series

LISTS = 10
WIDTH, HEIGHT = 48, 36
STUFF = {label for labels in SETTINGS.values() for label in labels}


def write_published_shape(folder, seed=0, supplied_lists=True):
    """The seed moves the ids, colours, styles and lists. Without supplied lists, `list` is null."""
    folder, rng = Path(folder), random.Random(seed)
    series = all_series()
    rng.shuffle(series)
    items = [item for one in series for item in one.items]
    numbers = sorted(rng.sample(range(1, 228), len(items)))
    sample_ids = {item: f"S{number:02}" for item, number in zip(items, numbers, strict=True)}
    images = _write_images(folder, series, rng)
    lists = _deal(series, rng) if supplied_lists else {}
    rows = {item: _row(item, sample_ids[item], images, lists.get(item)) for item in items}
    pairs = [_pair(*pair, rows) for one in series for pair in one.pairs]
    groups = [_group(*group, sample_ids, images, rng) for one in series for group in one.groups]
    write_lines(folder / "data/metadata.jsonl", rows.values())
    write_lines(folder / "pairs/pairs.jsonl", pairs)
    write_lines(folder / "groups/groups.jsonl", groups)
    return folder


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def _deal(series, rng):
    items = [item for one in series for item in one.items if not item.check]
    lists = {item: index % LISTS for index, item in enumerate(items)}
    checks = [(item, one) for one in series for item in one.items if item.check]
    seats = [index % LISTS for index in range(len(checks))]
    taken = [{lists.get(item) for item in one.items} for _, one in checks]
    while any(seat in others for seat, others in zip(seats, taken, strict=True)):
        rng.shuffle(seats)
    return lists | {check: seat for (check, _), seat in zip(checks, seats, strict=True)}


def _write_images(folder, series, rng):
    styles = {}
    for index, one in enumerate(series):
        for item in [*one.items, *(item for _, members in one.groups for item in members)]:
            styles[item.picture] = "svg-illustration" if index % 5 < 2 else "photo"
    labels = sorted({label for shown in styles for label in shown.things} | STUFF)
    categories = {
        label: {"id": number, "name": label, "isthing": int(label not in STUFF)}
        for number, label in enumerate(labels, 1)
    }
    (folder / "data/images").mkdir(parents=True, exist_ok=True)
    (folder / "segmentation").mkdir(exist_ok=True)
    (folder / "segmentation/categories.json").write_text(json.dumps(list(categories.values())))
    images = {}
    for number, (shown, style) in enumerate(styles.items(), 1):
        image_id = f"{'G' if style == 'photo' else 'I'}{number:02}"
        segments = _draw(folder, image_id, shown, categories, rng)
        source = {"source": "generated boxes"} if style == "photo" else {}
        content = json.dumps({"segments_info": segments, **source})
        (folder / f"segmentation/{image_id}.json").write_text(content)
        images[shown] = {"id": image_id, "style": style, "segments": segments}
    return images


def _draw(folder, image_id, shown, categories, rng):
    """Things are boxes on a grid of 6 by 2, above bands of setting. The gaps belong to nothing."""
    width = 7 if len(shown.things) > 6 else WIDTH // len(shown.things) - 1
    boxes = [[(width + 1) * (n % 6), 9 * (n // 6), width, 8] for n in range(len(shown.things))]
    band = 18 // len(shown.setting)
    boxes += [[0, 18 + band * n, WIDTH, band] for n in range(len(shown.setting))]
    image, mask = Image.new("RGB", (WIDTH, HEIGHT), "white"), Image.new("RGB", (WIDTH, HEIGHT))
    segments = []
    for n, (label, box) in enumerate(zip(shown.things + shown.setting, boxes, strict=True), 1):
        x, y, w, h = box
        image.paste(tuple(rng.randbytes(3)), (x, y, x + w, y + h))
        mask.paste((n, 2 * n, n % 2), (x, y, x + w, y + h))
        segments.append(
            {
                "id": n + 256 * 2 * n + 256**2 * (n % 2),
                "category_id": categories[label]["id"],
                "category": label,
                "isthing": categories[label]["isthing"],
                "bbox": box,
                "area": w * h,
                "attributes": {"state": "worn"} if label == "hat" else None,
            }
        )
    image.save(folder / f"data/images/{image_id}.png", compress_level=1)
    mask.save(folder / f"segmentation/{image_id}.png", compress_level=1)
    return segments


def _row(item, sample_id, images, list_number):
    case, variant, relation, target, modulators, score = KINDS[item.kind]
    image = images[item.picture]
    photo = image["style"] == "photo"
    mismatch = relation in vocabulary.MISMATCH_TYPES
    objects = [
        {
            "segment_id": segment["id"],
            "label": segment["category"],
            "mentioned": f" {segment['category']}" in item.prompt,
            "negated": f"no {segment['category']}" in item.prompt,
            "bbox": segment["bbox"],
            "area": segment["area"],
            "attributes": segment["attributes"] and json.dumps(segment["attributes"]),
        }
        for segment in image["segments"]
    ]
    shown = ", ".join(item.picture.things)
    return {
        "file_name": f"images/{image['id']}.png",
        "sample_id": sample_id,
        "prompt": item.prompt,
        "case_id": case,
        "category": case and case[0],
        "category_name": case and vocabulary.CATEGORIES[case[0]],
        "subcategory": case and vocabulary.CASES[case].name,
        "case_variant": case and variant,
        "relation": "mismatch" if mismatch else relation,
        "mismatch_type": relation if mismatch else None,
        "target": target,
        "target_group": vocabulary.TARGET_GROUPS.get(target),
        "modulators": modulators,
        "hypothetical_score": score,
        "visual_style": image["style"],
        "role": "control" if case is None else "minimal_pair" if score == 5 else "test",
        "control_type": None if case else variant,
        "attention_check": item.check,
        "list": list_number,
        "pair_ids": [],
        "pair_axes": [],
        "pair_roles": [],
        "unmentioned_content": ", ".join(
            sorted({o["label"] for o in objects if not o["mentioned"]})
        ),
        "image_id": image["id"],
        "factors": item.factors,
        "image_source": "generated:boxes" if photo else "placeholder_svg_illustration",
        "description": f"Coloured boxes that stand for: {shown}." if photo else None,
        "generation_prompt": shown if photo else None,
        "generation_seed": int(image["id"][1:]) if photo else None,
        "segmentation": f"segmentation/{image['id']}.png",
        "objects": objects,
    }


def _pair(pair_id, family, members, rows):
    own = [rows[item] for item, _ in members]
    axis = "image" if len({row["prompt"] for row in own}) == 1 else "prompt"
    for row, (_, role) in zip(own, members, strict=True):
        row["pair_ids"].append(pair_id)
        row["pair_axes"].append(axis)
        row["pair_roles"].append(role)
    return {
        "pair_id": pair_id,
        "axis": axis,
        "family_expected": family,
        "family_human": None,
        "cases": sorted({row["case_id"] or "control" for row in own}),
        "prompt": own[0]["prompt"] if axis == "image" else None,
        "image_id": own[0]["image_id"] if axis == "prompt" else None,
        "varies": " vs ".join(dict.fromkeys(item.kind for item, _ in members)),
        "controlled": axis == "prompt" or own[0]["visual_style"] != "photo",
        "members": [{"sample_id": rows[item]["sample_id"], "role": role} for item, role in members],
    }


def _group(group_id, best_first, sample_ids, images, rng):
    axis = "image" if len({item.prompt for item in best_first}) == 1 else "prompt"
    members = [
        {
            "image_id": images[item.picture]["id"],
            "file_name": f"images/{images[item.picture]['id']}.png",
            "prompt": item.prompt,
            "sample_id": sample_ids.get(item),
        }
        for item in best_first
    ]
    return {
        "group_id": group_id,
        "axis": axis,
        "prompt": best_first[0].prompt if axis == "image" else None,
        "visual_style": images[best_first[0].picture]["style"],
        "varies": "what surrounds the subject" if axis == "image" else "how true the prompt is",
        "ranking_human": None,
        "ranking_hypothetical": [m["image_id" if axis == "image" else "prompt"] for m in members],
        "members": rng.sample(members, len(members)),
    }
