"""Each choice's cross-entropy by transformers' own loss, one choice at a time."""

import torch
import transformers


def direct_cross_entropies(source, image, turn, **image_options):
    model = transformers.AutoModelForImageTextToText.from_pretrained(source, dtype=torch.float32)
    processor = transformers.AutoProcessor.from_pretrained(source, **image_options)
    said = [turn.earlier.question, turn.earlier.answer] if turn.earlier else []
    chat = [
        {"role": ("user", "assistant")[n % 2], "content": [{"type": "text", "text": text}]}
        for n, text in enumerate([*said, turn.step.question])
    ]
    chat[0]["content"].insert(0, {"type": "image"})

    def encoded(messages, **options):
        text = processor.apply_chat_template(messages, **options).rstrip("\n")
        return processor(text=text, images=[image], return_tensors="pt")

    start = encoded(chat, add_generation_prompt=True)["input_ids"].shape[1]
    losses = []
    for choice in turn.shown:
        reply = {"role": "assistant", "content": [{"type": "text", "text": choice}]}
        inputs = encoded([*chat, reply])
        labels = inputs["input_ids"].clone()
        labels[:, :start] = -100
        with torch.inference_mode():
            losses.append(model(**inputs, labels=labels).loss.item())
    return losses
