"""Scores straight from transformers, one pair at a time, sharing no code with `score`."""

import csv
import json

from PIL import Image

from tests.studies import command


def pairs_in(folder):
    """File and prompt, by sample id or else by image id and prompt."""
    if (folder / "metadata.csv").exists():
        rows = csv.DictReader((folder / "metadata.csv").read_text().splitlines())
        rows = [{**row, "path": folder / row["file_name"]} for row in rows]
    else:
        rows = list(map(json.loads, (folder / "data/metadata.jsonl").read_text().splitlines()))
        for line in (folder / "groups/groups.jsonl").read_text().splitlines():
            rows += json.loads(line)["members"]
        rows = [{**row, "path": folder / "data" / row["file_name"]} for row in rows]
    return {
        row["sample_id"] or (row["image_id"], row["prompt"]): (row["path"], row["prompt"])
        for row in rows
    }


def scored(metric, folder, out, *flags):
    """What `score` writes, keyed like `pairs_in`; None for a gap."""
    command("score", metric, "--dataset", folder, "--out", out, *flags)
    rows = [row for row in csv.DictReader(out.read_text().splitlines()) if not row.get("rank")]
    return {
        row["sample_id"] or (row["image_id"], row["prompt"]): (
            float(row["score"]) if row["score"] else None
        )
        for row in rows
    }


def direct_cosines(name, pairs, padding):
    import torch
    from transformers import AutoModel, AutoProcessor

    model, processor = AutoModel.from_pretrained(name), AutoProcessor.from_pretrained(name)

    def cosine(path, prompt):
        image, text = Image.open(path).convert("RGB"), f"A photo depicts {prompt}"
        inputs = processor(text=[text], images=[image], padding=padding, return_tensors="pt")
        with torch.no_grad():
            output = model(**inputs)
        return torch.cosine_similarity(output.image_embeds, output.text_embeds).item()

    return {key: cosine(*pair) for key, pair in pairs.items()}


def direct_chances_of_yes(name, pairs, spellings, **image_options):
    import torch
    from transformers import AutoModelForImageTextToText, AutoProcessor

    model = AutoModelForImageTextToText.from_pretrained(name, dtype=torch.float32)
    processor = AutoProcessor.from_pretrained(name)
    yes = processor.tokenizer.convert_tokens_to_ids(spellings)

    def chance(path, prompt):
        question = f'Does this figure show "{prompt}"? Please answer yes or no.'
        content = [{"type": "image"}, {"type": "text", "text": question}]
        messages = [{"role": "user", "content": content}]
        text = processor.apply_chat_template(messages, add_generation_prompt=True)
        image = Image.open(path).convert("RGB")
        inputs = processor(text=[text], images=[image], return_tensors="pt", **image_options)
        with torch.no_grad():
            return model(**inputs).logits[0, -1].softmax(-1)[yes].sum().item()

    return {key: chance(*pair) for key, pair in pairs.items()}
