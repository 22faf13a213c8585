"""The protocol for a local model: its choice is the one with the lowest mean cross-entropy."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from PIL import Image

from analysis.benchmarks.partonomy.run import Keep, Turn
from analysis.journal import Entry
from analysis.scorers.models.checkpoint import Checkpoint, batches
from analysis.scorers.models.local import LocalModel
from annotation.importers.benchmarks.partonomy import Partonomy

PROMPT_VERSION = 1
Chat = list[dict[str, Any]]


class LikeliestChoice:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.name, self.model = checkpoint.name, _ChoiceReader(checkpoint)
        protocol = {"protocol": "lowest_cross_entropy", "prompt_version": PROMPT_VERSION}
        self.settings = protocol | checkpoint.settings

    def reply(self, dataset: Partonomy, turns: Sequence[Turn], keep: Keep) -> Iterator[None]:
        for _, group in groupby(turns, lambda turn: turn.question.image_path):
            same = list(group)
            image = dataset.image(same[0].question)
            for turn in same:
                keep(turn, {"cross_entropies": self.model.cross_entropies(turn, image)})
                yield

    def picked(self, turn: Turn, reply: Entry) -> int:
        """A tie goes to the first after shuffling, and not to the file's first, the right one."""
        return reply["cross_entropies"].index(min(reply["cross_entropies"]))


class _ChoiceReader(LocalModel):
    def cross_entropies(self, turn: Turn, image: Image.Image) -> list[float]:
        """Of each choice as the reply: its own tokens, and the one that ends the turn."""
        chat = [self._message("user", turn.step.question)]
        if turn.earlier:
            told = self._message("assistant", turn.earlier.answer)
            chat = [self._message("user", turn.earlier.question), told, *chat]
        chat[0]["content"].insert(0, {"type": "image", "image": image})
        losses: list[float] = []
        with self.checkpoint.running():
            prompt = self._tokens([chat], add_generation_prompt=True)["input_ids"][0]
            for choices in batches(turn.shown, self.checkpoint.batch_size):
                chats = [[*chat, self._message("assistant", choice)] for choice in choices]
                losses += self._losses(chats, prompt)
        if not all(map(math.isfinite, losses)):
            raise self.checkpoint.refusal("gave numbers that are not finite. Try another --dtype.")
        return losses

    def _losses(self, chats: Sequence[Chat], prompt: Any) -> list[float]:
        import torch

        model, processor = self._loaded
        inputs = self._tokens(chats, add_generation_prompt=False)
        ids, lengths = inputs["input_ids"], inputs["attention_mask"].sum(1).tolist()
        # A reply's first token can swallow the prompt's last, such as a space.
        shared = min(len(prompt), ids.shape[1])
        starts = (ids[:, :shared] == prompt[:shared]).cumprod(1).sum(1).tolist()
        with torch.inference_mode():
            kept = ids.shape[1] - min(starts) + 1
            logits = model(**inputs, logits_to_keep=kept, use_cache=False).logits
        skipped, special = ids.shape[1] - logits.shape[1], set(processor.tokenizer.all_special_ids)
        losses = []
        for row, (start, length) in enumerate(zip(starts, lengths, strict=True)):
            ends = (n + 1 for n in range(start + 1, length) if int(ids[row, n]) in special)
            end = next(ends, length)
            predicted = logits[row, start - 1 - skipped : end - 1 - skipped].float()
            losses.append(torch.nn.functional.cross_entropy(predicted, ids[row, start:end]).item())
        return losses

    def _tokens(self, chats: Sequence[Chat], add_generation_prompt: bool) -> Any:
        model, processor = self._loaded
        processor.tokenizer.padding_side = "right"  # so that padding moves no token's position
        return processor.apply_chat_template(
            list(chats),
            add_generation_prompt=add_generation_prompt,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"padding": True},
        ).to(device=model.device, dtype=model.dtype)

    def _message(self, role: str, text: str) -> dict[str, Any]:
        return {"role": role, "content": [{"type": "text", "text": self._defused(text)}]}
