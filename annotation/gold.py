"""When an answer to a gold item passes. No model is asked, so a verdict comes at once."""

import re
import unicodedata

from annotation.files.masks.rle import Mask

MIN_AIM = 0.25  # of the way from the share that blind marks put on the target to all of them
NUMBER_WORDS = {
    word: str(number)
    for words in (
        "zero one two three four five six seven eight nine ten",
        "zero un deux trois quatre cinq six sept huit neuf dix",
    )
    for number, word in enumerate(words.split())
}


def text_passes(text: str, reference: str) -> bool:
    """The reference's words must come together in the text, and a number without any other."""
    given, wanted = _words(text), _words(reference)
    if not wanted:  # a sign, such as an arrow
        return text.strip() == reference.strip()
    holds = any(given[at : at + len(wanted)] == wanted for at in range(len(given)))
    hedged = any(map(str.isdigit, wanted)) and set(filter(str.isdigit, given)) - set(wanted)
    return holds and not hedged


def region_passes(marked: Mask, target: Mask) -> bool:
    """Pointing at the target passes as well as painting all of it. Painting everything fails."""
    blind = target.mean()
    needed = blind + MIN_AIM * (1 - blind)
    return bool(marked.any() and (marked & target).sum() >= needed * marked.sum())


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text.casefold())
    letters = "".join(sign for sign in plain if not unicodedata.combining(sign))
    return [NUMBER_WORDS.get(word, word) for word in re.findall(r"\w+", letters)]
