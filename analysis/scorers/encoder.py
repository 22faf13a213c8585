"""CLIPScore (Hessel et al., 2021), with CLIP or any other encoder of images and texts."""

from argparse import ArgumentParser
from collections import defaultdict
from typing import Any

from analysis.journal import digest
from analysis.scorers.models.checkpoint import Checkpoint, add_local_arguments, batches
from analysis.scorers.models.dual_encoder import DualEncoder
from analysis.scorers.scorer import Flags, Scored, named_after
from analysis.scorers.work import Case, Picture, Work
from annotation.errors import counted
from annotation.origins import MetricDescription, Origin
from annotation.progress import with_progress

PREFIX = "A photo depicts "
WEIGHT = 2.5


class ClipScore:
    """2.5 · max(cos, 0) between the embeddings of image and prompt, by CLIP ViT-B/32."""

    name = "clipscore"
    usual_model = "openai/clip-vit-base-patch32"

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--model", metavar="NAME|FOLDER", help="another encoder, which gives another name")
        add("--prefix", default=PREFIX, help=f"put before each prompt (default: '{PREFIX}')")
        add("--cosine", action="store_true", help="the plain cosine, which can be negative")
        add_local_arguments(parser)

    def __init__(self, flags: Flags) -> None:
        self.checkpoint = Checkpoint(flags["model"] or self.usual_model, flags)
        self.prefix, self.plain = flags["prefix"], flags["cosine"]
        if (self.checkpoint.name, self.prefix, self.plain) != (self.usual_model, PREFIX, False):
            self.name = named_after("cosine" if self.plain else "encoder", self.checkpoint.name)

    def score(self, work: Work) -> Scored:
        cases, values = work.cases()
        model = self.checkpoint.settings
        keys = {
            case: digest(model, case.picture.content_hash, self.prefix + case.prompt)
            for case in cases.values()
        }
        if new := {case: key for case, key in keys.items() if not work.recall(key)}:
            self._encode(work, new)
        found = {case: work.recall(key) or {} for case, key in keys.items()}
        for target, case in cases.items():
            cosine = found[case]["cosine"]
            values[target] = cosine if self.plain else WEIGHT * max(cosine, 0)
        formula = "cos" if self.plain else f"{WEIGHT} * max(cos, 0)"
        settings = {**model, "prefix": self.prefix, "formula": formula}
        origin = Origin(kind="model", model=self.checkpoint.name, settings=settings)
        scored = Scored(values, MetricDescription(origin=origin))
        if cut := {case.prompt for case, entry in found.items() if entry["truncated"]}:
            scored.warnings.append(
                f"The encoder read only the start of {counted(len(cut), 'prompt')}."
            )
        return scored

    def _encode(self, work: Work, keys: dict[Case, str]) -> None:
        encoder, size = DualEncoder(self.checkpoint), self.checkpoint.batch_size
        prompts_of: dict[Picture, list[str]] = defaultdict(list)
        for picture, prompt in keys:
            prompts_of[picture].append(prompt)
        texts: dict[str, Any] = {}
        for prompts in with_progress(batches(sorted({c.prompt for c in keys}), size), "Prompts"):
            vectors = encoder.embed_texts([self.prefix + prompt for prompt in prompts])
            texts.update(zip(prompts, vectors, strict=True))
        for pictures in with_progress(batches(list(prompts_of), size), "Images"):
            vectors = encoder.embed_images([picture.open() for picture in pictures])
            found = {
                keys[Case(picture, prompt)]: {
                    "image_id": picture.image_id,
                    "prompt": prompt,
                    "cosine": float(vector @ texts[prompt]),
                    "truncated": encoder.truncates(self.prefix + prompt),
                }
                for picture, vector in zip(pictures, vectors, strict=True)
                for prompt in prompts_of[picture]
            }
            work.remember(found)


class Siglip(ClipScore):
    """CLIPScore's formula, with SigLIP as the encoder."""

    name = "siglip"
    usual_model = "google/siglip-base-patch16-224"
