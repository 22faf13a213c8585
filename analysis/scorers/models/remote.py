"""A model that sees, behind an endpoint."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from PIL import Image

from analysis.endpoint import CallFailed, Part, Sampling, concurrently, image_part, text_part
from analysis.endpoint.messages import THINKING
from analysis.endpoint.settings import CONCURRENCY, Setting, connect
from analysis.journal import digest
from analysis.scorers.models.asking import REASONS_FIRST, REFUSED, Answer, Ask, Keep, Want
from analysis.scorers.work import Missing, Picture, Work

MAX_TOKENS = Setting("MAX_TOKENS", "the longest reply; sent if set", None, (1, 10**8))
TEMPERATURE = Setting("PRED_TEMPERATURE", "for sampling", 0, (0, 10.0), ("--temperature",))
TOP_LOGPROBS = 20  # the most that OpenAI and vLLM give


class RemoteModel:
    def __init__(self, name: str, flags: Mapping[str, Any]) -> None:
        self.name, self.endpoint = name, connect(flags, name)
        self.sampling = Sampling(MAX_TOKENS.read(flags), float(TEMPERATURE.read(flags)))
        self.concurrency = CONCURRENCY.read(flags)
        self._refusals_key = digest(name, self.sampling.given(), REFUSED)

    def settings(self, work: Work) -> dict[str, Any]:
        """Without the address: a server that comes back on another port is the same model."""
        settings = {"through": "endpoint", "image_size": work.config.image_size}
        settings |= self.sampling.given()
        noted = work.recall(self._refusals_key)
        return settings | ({REFUSED: noted[REFUSED]} if noted else {})

    def respond(self, work: Work, asks: Sequence[Ask], want: Want, keep: Keep) -> Iterator[None]:
        encoded = lru_cache(maxsize=16)(partial(_encoded, longest_side=work.config.image_size))
        # Drawn one at a time, so threads that ask about one image do not each encode it.
        messages = (
            (ask, [text_part(p) if isinstance(p, str) else encoded(p) for p in ask.parts])
            for ask in asks
        )

        def settle(message: tuple[Ask, list[Part]]) -> None:
            answer, refused = self._answer(message[1], want), list(self.endpoint.refused)
            if refused and refused != self.settings(work).get(REFUSED):
                work.remember({self._refusals_key: {REFUSED: refused}})
            keep(message[0], answer)

        return concurrently(settle, messages, self.concurrency)

    def _answer(self, parts: list[Part], want: Want) -> Answer | Missing:
        sampling = self.sampling
        if want == "chance_of_yes":
            sampling = replace(sampling, max_tokens=1, top_logprobs=TOP_LOGPROBS)
        try:
            reply = self.endpoint.ask(parts, sampling)
        except CallFailed as error:
            return Missing(f"the call failed ({error})")
        if want != "chance_of_yes":
            return Answer(reply.text)
        if reply.first_token is None:
            return Missing("the endpoint sent no top_logprobs")
        chances = reply.first_token.items()
        if THINKING.search(max(chances, key=lambda chance: chance[1])[0]):
            return REASONS_FIRST
        if not any(token.strip().lower() in ("yes", "no") for token, _ in chances):
            return Missing("neither yes nor no is among the likeliest first tokens")
        return Answer(reply.text, sum(p for token, p in chances if token.strip() == "Yes"))


def _encoded(picture: Picture, longest_side: int) -> Part:
    """At the size that annotators get, and as PNG, which every server reads."""
    image, out = picture.open(), io.BytesIO()
    image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    image.save(out, "PNG", compress_level=3)
    return image_part(f"data:image/png;base64,{base64.b64encode(out.getvalue()).decode()}")
