"""Small studies of plain colours, so that a test can tell from a pixel what is on screen."""

import json

from PIL import Image

from annotation.questions import TYPES

COLOURS = {
    "red": (220, 30, 30),
    "green": (30, 160, 60),
    "blue": (30, 60, 220),
    "yellow": (240, 220, 30),
    "purple": (140, 40, 180),
    "orange": (250, 140, 20),
    "cyan": (40, 210, 220),
    "pink": (250, 160, 200),
    "black": (15, 15, 15),
}
SIZES = {"yellow": (120, 600), "purple": (600, 120)}
CHECK = "black"
RIVALS = ("red", "green", "blue")
CAPTIONS = ("a red field", "something warm", "a polar bear")
RATINGS = len(COLOURS)

LONG_PROMPT = "A very long description that goes on about the lighting and the lens. " * 14
ARABIC_PROMPT = "مربع أخضر على طاولة خشبية!"

DEMANDING = """
title = "A <b>demanding</b> study"
contact = "lab@example.org"
marks = true

[scale]
points = [-5, -4, -3, -2, -1, 0, 0.5, 2, 3, 4, 5]
labels = [
  "Completely wrong", "Almost all wrong", "Mostly wrong", "Somewhat wrong", "Slightly wrong",
  "Neither right nor wrong",
  "Slightly right", "Somewhat right", "Mostly right", "Almost all right", "Completely right",
]

[panel]
completion_code = "C0DE1234"
decline_url = "https://panel.example/declined"

[[profile]]
name = "age"
question = "How old are you?"
options = ["18–29", "30–49", "50 or older"]
required = true

[[profile]]
name = "month"
question = "In which month were you born?"
options = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]

[[profile]]
name = "language"
question = "What is your first language?"
"""

TWO_RATINGS = """
[[questions]]
name = "sc"
text = "Does the result follow the instruction?"
labels = ["No", "Partly", "Yes"]
points = [0, 0.5, 1]

[[questions]]
name = "pq"
text = "Does the result look natural?"
labels = ["No", "Partly", "Yes"]
points = [0, 0.5, 1]
cannot_answer = true
"""
# What a type needs beside its text, to take as much room as it can.
OWN_KEYS = {
    "ranking": {"ties": True},
    "rating": {"labels": [f"Rather a long label, number {n}" for n in range(7)]},
    "choice": {"options": [f"An option that needs a line of its own, {n}" for n in range(6)]},
}


def nearest_colour(pixel):
    return min(COLOURS, key=lambda name: sum(map(lambda a, b: abs(a - b), COLOURS[name], pixel)))


def write_plain(folder):
    """Eight items and a check, three images to rank and three prompts to rank."""
    rows = [_row(colour, f"a {colour} field") for colour in COLOURS if colour != CHECK]
    check = {"attention_check": True, "control_type": "absent", "hypothetical_score": 1}
    return _write(folder, [*rows, _row(CHECK, "a giraffe") | check], RIVALS, CAPTIONS)


def write_edits(folder, colours=("red", "green", "blue"), lists=1):
    """Items with a cyan source image each."""
    rows = [
        _row(colour, f"make the field {colour}")
        | {"source_image": "images/cyan.png", "list": index % lists}
        for index, colour in enumerate(colours)
    ]
    _write(folder, rows, RIVALS, CAPTIONS)
    (folder / "groups/groups.jsonl").unlink()
    return folder


def write_every_type(folder):
    """With a study file that lists a question of each type, and turns on all that the page has."""
    edit = {"source_image": "images/cyan.png"}
    rows = [_row("green", LONG_PROMPT[:300]) | edit | {"system": "ours"}]
    rows += [_row("yellow", LONG_PROMPT[:300]) | edit | {"system": "theirs"}]
    _write(folder, rows, RIVALS, CAPTIONS)
    Image.new("RGB", (90, 60), "red").save(folder / "test.png")
    lines = ["go_back = true", "[lists]", "break_every = 100"]
    for name in TYPES:
        keys = {"type": name, "text": f"A question of type {name}", "cannot_answer": True}
        keys |= OWN_KEYS.get(name, {})
        lines += ["[[questions]]", *(f"{key} = {json.dumps(own)}" for key, own in keys.items())]
    lines += ["[[qualification.trials]]", 'image = "test.png"', 'prompt = "a red field"']
    lines += ["answers = { rating = 1 }", f"feedback = '{LONG_PROMPT[:400]}'"]
    (folder / "study.toml").write_text("\n".join(lines))
    return folder


def write_awkward(folder):
    """Tall and wide images, long and right-to-left prompts, and rankings of nine."""
    rows = [_row("yellow", LONG_PROMPT), _row("green", ARABIC_PROMPT), _row("purple", "<i>x</i>")]
    captions = [f"Description {n}, which is long enough to need a second line" for n in range(9)]
    return _write(folder, rows, COLOURS, captions)


def _row(colour, prompt):
    return {"sample_id": colour, "prompt": prompt, "list": 0} | _image(colour)


def _image(colour):
    return {"image_id": colour, "file_name": f"images/{colour}.png"}


def _write(folder, rows, rivals, captions):
    (folder / "data" / "images").mkdir(parents=True)
    (folder / "groups").mkdir()
    for colour, rgb in COLOURS.items():
        image = Image.new("RGB", SIZES.get(colour, (320, 240)), rgb)
        image.save(folder / "data" / "images" / f"{colour}.png")
    groups = [
        {"group_id": "GR-IMAGES", "prompt": "a warm colour", "members": list(map(_image, rivals))},
        {"group_id": "GR-PROMPTS", "members": [_image("red") | {"prompt": p} for p in captions]},
    ]
    for name, records in (("data/metadata.jsonl", rows), ("groups/groups.jsonl", groups)):
        (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder
