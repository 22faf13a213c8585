"""Small files in PerceptionBench's format, and a model and a judge that do as a test says."""

import base64
import io
import json
import re

from PIL import Image

CATEGORIES = ("visual_counting_error", "ocr_error", "hallucination")


def png(shade):
    out = io.BytesIO()
    Image.new("L", (6, 4), shade % 256).save(out, "PNG")
    return out.getvalue()


def data_url(content):
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"


def question(index, **fields):
    """Asks "What is question N?", to which the reference is "answer N"."""
    return {
        "index": index,
        "problem": f"<|image_1|> What is question {index}?",
        "image": [data_url(png(index))],
        "answer": f"answer {index}",
        "hint": "a secret hint",
        "error_category": CATEGORIES[index % 3],
        "source_bmk": "ours",
    } | fields


def write_questions(path, questions):
    with path.open("w") as file:
        file.writelines(json.dumps(one) + "\n" for one in questions)
    return path


def asked_index(call):
    return int(re.search(r"question (\d+)", call.text)[1])


def fair_verdict(call):
    reference, reply = (
        re.search(rf"(?s)<{tag}>\n(.*)\n</{tag}>", call.text)[1] for tag in ("reference", "reply")
    )
    return f"[reason] Compared.\n[judge] {reference == reply}"


def knowing_even_ones(call):
    """As the model, is right on even indexes. As any other model, judges fairly."""
    if call.images:
        return "no idea" if (index := asked_index(call)) % 2 else f"answer {index}"
    return fair_verdict(call)
