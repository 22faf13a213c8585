"""Telling which of a study's prompts have nothing to do with each other, for generated checks."""

import math
import re
from collections import Counter
from collections.abc import Iterable

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
MAX_SHARED = 0.2  # of either prompt's weight


class Prompts:
    """Words are weighted by inverse document frequency, so sharing "a photo of" matters little."""

    def __init__(self, prompts: Iterable[str]) -> None:
        self.words = {prompt: frozenset(WORD.findall(prompt.casefold())) for prompt in prompts}
        uses = Counter(word for words in self.words.values() for word in words)
        self.weights = {word: math.log((len(self.words) + 1) / n) for word, n in uses.items()}

    def are_unrelated(self, first: str, second: str) -> bool:
        own, other = self.words[first], self.words[second]
        return self._weight(own & other) < MAX_SHARED * min(map(self._weight, (own, other)))

    def _weight(self, words: Iterable[str]) -> float:
        return math.fsum(self.weights[word] for word in words)
