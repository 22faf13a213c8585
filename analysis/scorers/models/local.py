"""A model that sees and chats, on this machine. It always takes the likeliest token."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from analysis.endpoint.messages import without_thinking
from analysis.scorers.models.asking import REASONS_FIRST, Answer, Ask, Keep, Want
from analysis.scorers.models.checkpoint import Checkpoint, batches
from analysis.scorers.work import Missing, Work

NEW_TOKENS = {"chance_of_yes": 1, "short_text": 32, "long_text": 1024}
REASONING_TOKENS = 6


class LocalModel:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.name, self.checkpoint = checkpoint.name, checkpoint

    def settings(self, work: Work) -> dict[str, Any]:
        return self.checkpoint.settings

    def respond(self, work: Work, asks: Sequence[Ask], want: Want, keep: Keep) -> Iterator[None]:
        for batch in batches(asks, self.checkpoint.batch_size):
            with self.checkpoint.running():
                answers = self._generate(batch, want)
            for ask, answer in zip(batch, answers, strict=True):
                keep(ask, answer)
                yield

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        model, processor = self.checkpoint.load("AutoModelForImageTextToText")
        from analysis.scorers.models.seen_images import encode_each_image_once

        encode_each_image_once(model.get_encoder(modality="image"))
        processor.tokenizer.padding_side = "left"  # so that every prompt ends where replies start
        return model, processor

    def _generate(self, asks: Sequence[Ask], want: Want) -> list[Answer | Missing]:
        model, processor = self._loaded
        opened = {p: p.open() for p in {picture for ask in asks for picture in ask.pictures}}

        def content(part: Any) -> dict[str, Any]:
            if isinstance(part, str):
                return {"type": "text", "text": self._defused(part)}
            return {"type": "image", "image": opened[part]}

        inputs = processor.apply_chat_template(
            [[{"role": "user", "content": list(map(content, ask.parts))}] for ask in asks],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"padding": True},
        ).to(device=model.device, dtype=model.dtype)
        output = model.generate(
            **inputs,
            max_new_tokens=NEW_TOKENS[want],
            do_sample=False,
            num_beams=1,
            output_logits=want == "chance_of_yes",
            return_dict_in_generate=True,
        )
        start = 0 if model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        texts = processor.batch_decode(output.sequences[:, start:], skip_special_tokens=True)
        if want != "chance_of_yes":
            return [Answer(without_thinking(text)) for text in texts]
        chances = output.logits[0].float().softmax(-1)[:, self._yes_tokens].sum(-1).tolist()
        if not all(map(math.isfinite, chances)):
            raise self.checkpoint.refusal("gave numbers that are not finite. Try another --dtype.")
        # Some chat templates open the reasoning themselves, at the end of the prompt.
        ends = processor.batch_decode(inputs["input_ids"][:, -REASONING_TOKENS:])
        firsts = processor.batch_decode(output.sequences[:, -1:])
        return [
            REASONS_FIRST if _is_reasoning(end, first) else Answer(text, chance)
            for end, first, text, chance in zip(ends, firsts, texts, chances, strict=True)
        ]

    def _defused(self, text: str) -> str:
        """A prompt that holds "<image>" is text, and not a place for one more image."""
        for token in self._loaded[1].tokenizer.all_special_tokens:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

    @cached_property
    def _yes_tokens(self) -> list[int]:
        """Whether a reply starts with a space depends on the chat template, so both count."""
        tokenizer = self._loaded[1].tokenizer
        spelled = [tokenizer.encode(word, add_special_tokens=False) for word in ("Yes", " Yes")]
        tokens = {t for ids in spelled for t in ids if tokenizer.decode([t]).strip() == "Yes"}
        if not tokens:
            raise self.checkpoint.refusal("has no single token for 'Yes', so it has no VQAScore.")
        return sorted(tokens)


def _is_reasoning(prompt: str, first_token: str) -> bool:
    return "<think>" in prompt.rpartition("</think>")[2] + first_token
