"""A local model that puts images and texts in one space, as CLIP and SigLIP do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from analysis.scorers.models.checkpoint import Checkpoint


class DualEncoder:
    """Embeddings are rows of length 1."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.model, self.processor = checkpoint.load("AutoModel")
        if not all(hasattr(self.model, f"get_{side}_features") for side in ("text", "image")):
            raise checkpoint.refusal("is not an encoder of images and texts, such as CLIP.")
        self.text_length = min(
            self.model.config.text_config.max_position_embeddings,
            self.processor.tokenizer.model_max_length,
        )

    def embed_texts(self, texts: Sequence[str]) -> NDArray[np.float64]:
        # SigLIP reads its last position, so padding to the batch's longest would change its scores.
        padding = {"padding": "max_length", "truncation": True, "max_length": self.text_length}
        return self._embed(self.model.get_text_features, text=list(texts), **padding)

    def embed_images(self, images: Sequence[Image.Image]) -> NDArray[np.float64]:
        return self._embed(self.model.get_image_features, images=list(images))

    def truncates(self, text: str) -> bool:
        return len(self.processor.tokenizer(text)["input_ids"]) > self.text_length

    def _embed(self, features: Any, **given: Any) -> NDArray[np.float64]:
        import torch

        with self.checkpoint.running(), torch.inference_mode():
            inputs = self.processor(**given, return_tensors="pt")
            inputs = inputs.to(device=self.model.device, dtype=self.model.dtype)
            vectors = features(**inputs).pooler_output.cpu().double().numpy()
        if not np.isfinite(vectors).all():
            raise self.checkpoint.refusal("gave numbers that are not finite. Try another --dtype.")
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
