"""Finding identifiers in what people wrote, whatever their case and punctuation."""

import re
from collections.abc import Iterable
from typing import Any

MIN_WITH_A_DIGIT, MIN_LENGTH = 4, 8  # anything shorter would match what people write by chance
SEPARATORS = r"[\W_]*"
# Without vowels like a pseudonym, or long and mixed like a Prolific id. No honest answer is so.
CODE = re.compile(r"(?=.*\D)(?:[0-9bcdfghj-np-tv-xz]{10,}|(?=.*\d)[0-9a-z]{16,})")


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def is_code(name: str) -> bool:
    return bool(CODE.fullmatch(_bare(name)))


def may_hold_a_code(text: str) -> bool:
    return any(is_code(word) for word in re.findall(r"\S{10,}", text))


class Identifiers:
    """A code is found anywhere, even inside a word. A name or a number must stand by itself."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = {
            name
            for name in map(_bare, names)
            if len(name) >= (MIN_LENGTH if name.isalpha() else MIN_WITH_A_DIGIT)
        }
        self.lengths = {len(name) for name in self.names}

    def replaced(self, value: Any, mark: str) -> Any:
        """Text, or JSON that holds text, with `mark` in place of each identifier."""
        if isinstance(value, dict):
            return {key: self.replaced(each, mark) for key, each in value.items()}
        if isinstance(value, list):
            return [self.replaced(each, mark) for each in value]
        if not isinstance(value, str):
            return value
        bare = _bare(value)
        windows = (bare[i : i + n] for n in self.lengths for i in range(len(bare) - n + 1))
        found = sorted(self.names.intersection(windows), key=len, reverse=True)
        if not found:
            return value
        return re.sub("|".join(map(_pattern, found)), mark, value, flags=re.IGNORECASE)


def _pattern(name: str) -> str:
    spelled = ("" if name.isdecimal() else SEPARATORS).join(name)
    return spelled if is_code(name) else rf"(?<![^\W_]){spelled}(?![^\W_])"
