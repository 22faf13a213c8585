"""Rows as an author writes them before `label_dataset`, from a shorthand."""

from dataclasses import asdict

from annotation.workshop.segmentation.mentions import find_mentions


def row(prompt, says, shows=None, **fields):
    """`says` is like "C1 typical reference dose=3" or "control absent"; `shows` lists labels."""
    record = {"sample_id": "S1", "image_id": "I1", "prompt": prompt}
    words = [word for word in says.split() if "=" not in word and word != "reference"]
    if words[:1] == ["control"]:
        record |= {"role": "control", "control_type": "".join(words[1:]) or None}
    elif words:
        role = "minimal_pair" if "reference" in says else "test"
        record |= {"role": role, "case_id": words[0], "case_variant": "".join(words[1:]) or None}
    if factors := dict(word.split("=") for word in says.split() if "=" in word):
        record["factors"] = {
            name: int(level) if level.isdigit() else None if level == "null" else level
            for name, level in factors.items()
        }
    if shows:
        labels = shows.split(", ")
        mentions = find_mentions(prompt, labels)
        record["objects"] = [{"label": label, **asdict(mentions[label])} for label in labels]
    return record | fields
