"""What the rules need to know of a prompt: how many objects it names, and what it rules out."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotation.workshop.segmentation.words import (
    CLAUSE_BREAKS,
    DETERMINERS,
    PREPOSITIONS,
    phrase_of,
    split_words,
    stem,
    under_negation,
    word_set,
)

# Where things are, as against things: these never count as named objects.
SETTINGS = frozenset(
    map(
        stem,
        word_set(
            "background backdrop sky ground floor wall ceiling grass lawn field meadow sand "
            "beach shore desert snow ice water sea ocean lake river pond road street pavement "
            "path dirt gravel hill mountain horizon forest woods jungle savanna park garden yard "
            "farm countryside landscape city town village room kitchen office bedroom bathroom "
            "corridor studio day night morning evening sunset sunrise dusk dawn rain fog winter "
            "summer spring autumn space"
        ),
    )
)
EXCLUSIVE = word_set("lonely lone single solitary alone only sole")
PLACES = word_set("left right top bottom front back middle centre center side edge distance")
NOT_NOUNS = PLACES | word_set(
    "red orange yellow green blue purple pink brown black white grey gray small large big tiny "
    "it them each other is are there that which who seen viewed directly photo picture image "
    "close up alone"
)
JOINERS = PREPOSITIONS | CLAUSE_BREAKS | word_set(", and or")


@dataclass(frozen=True)
class PromptReading:
    objects: int  # how many it asks for, settings aside; "two apples" is one
    names_setting: bool
    is_exclusive: bool  # "a lonely tree", "a single apple", "with no other trees"
    has_negation: bool  # explicit or by exclusivity
    details: int  # its words, less articles and the like


def read_prompt(prompt: str) -> PromptReading:
    words = split_words(prompt)
    negated = under_negation(words)
    asked = [word if not no else "," for word, no in zip(words, negated, strict=True)]
    phrases = [phrase for phrase in _noun_phrases(asked) if _has_noun(phrase)]
    settings = sum(is_setting(" ".join(phrase)) for phrase in phrases)
    no_other = any(
        no and word in ("other", "else") for word, no in zip(words, negated, strict=True)
    )
    is_exclusive = no_other or not EXCLUSIVE.isdisjoint(words)
    return PromptReading(
        objects=len(phrases) - settings,
        names_setting=settings > 0,
        is_exclusive=is_exclusive,
        has_negation=is_exclusive or any(negated),
        details=sum(word not in JOINERS and word not in ("a", "an", "the", "of") for word in words),
    )


def is_setting(name: str) -> bool:
    return not SETTINGS.isdisjoint(phrase_of(name)[-1:])


def _noun_phrases(words: list[str]) -> Iterator[list[str]]:
    """Split at joining words and articles; "a cup of coffee" stays one."""
    phrase: list[str] = []
    for index, word in enumerate(words):
        after_place = word == "of" and index > 0 and words[index - 1] in PLACES
        if word in JOINERS or word in DETERMINERS or word.isdigit() or after_place:
            yield phrase
            phrase = []
        else:
            phrase.append(word)
    yield phrase


def _has_noun(phrase: list[str]) -> bool:
    if phrase == ["orange"]:
        return True
    lone_verb = len(phrase) == 1 and phrase[0].endswith("ing") and len(phrase[0]) > 5
    if lone_verb and phrase[0] not in ("building", "painting", "ceiling", "duckling", "morning"):
        return False
    return any(word not in NOT_NOUNS and word != "of" for word in phrase)
