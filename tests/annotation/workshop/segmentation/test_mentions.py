import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.workshop.segmentation.mentions import Mention, find_mentions
from annotation.workshop.segmentation.words import stem

SIGNS = {"+": Mention(True, False), "-": Mention(False, False), "!": Mention(True, True)}


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("a laptop on a desk", "+laptop, +desk, -desk lamp, -mug"),
        ("An APPLE.", "+apple, -pineapple"),
        ("a pineapple", "-apple, -pine"),
        ("two apples and three knives", "+apple, +knife"),
        ("people with mice", "+person, +mouse"),
        ("a shutter", "+shutters"),
        ("the cat's bowl", "+cat, +bowl"),
        ("a café", "+cafe"),
        # Compounds
        ("a desk lamp", "+desk lamp, -desk"),
        ("a desk lamp", "+lamp, -desk"),
        ("a desk lamp on a desk", "+desk_lamp, +desk"),
        ("a lamp", "+desk lamp, -desk"),
        ("a hot dog", "+hot dog, -dog"),
        ("a hot dog", "-dog"),
        ("a dog and a bear", "-hot dog, -teddy bear, +polar bear"),
        ("an orange cat", "+cat, -orange"),
        ("an orange and a cat", "+cat, +orange"),
        ("two dog bowls", "-dog, +bowl"),
        ("a dog stands on a rug", "+dog, +rug"),
        ("a woman painting a wall", "+person, -picture, +wall"),
        # Other words for it
        ("a couch", "+sofa"),
        ("a bird", "+penguin, -cat"),
        ("an animal", "+penguin, -apple"),
        ("an apple among other fruit", "+apple, +pear, -bowl"),
        ("a flamingo", "+bird"),
        ("a flamingo", "+flamingo, -bird, -penguin"),
        ("a banana", "-apple"),
        # Negation and its reach
        ("a laptop on a desk, with no lamp", "+laptop, +desk, !desk lamp, -mug"),
        ("a desk without a lamp or a mug", "+desk, !lamp, !mug"),
        ("no lamp, mug or vase on the desk", "!lamp, !mug, !vase, +desk"),
        ("a desk with no lamp and a mug", "!lamp, +mug"),
        ("a desk with no lamp and no mug", "!lamp, !mug"),
        ("a park with no cats and dogs", "!cat, !dog"),
        ("no lamp but a candle", "!lamp, +candle"),
        ("a field, no people, blue sky", "!person, +sky"),
        ("No dog. A cat.", "!dog, +cat"),
        ("neither a cat nor a dog", "!cat, !dog"),
        ("a man who isn’t wearing a hat", "+man, !hat"),
        ("no dog chasing the cat", "!dog, +cat"),
        ("a cat not in a box", "+cat, +box"),
        ("not only a cat but a dog", "+cat, +dog"),
        ("no more than two cats", "+cat"),
        ("a cloudless sky", "!cloud, +sky"),
        ("a car-free street", "!car, +road"),
        ("a beach with nobody", "!woman"),
        ("no fruit except an apple", "+apple, !pear"),
        ("fruit, but no apples", "!apple, +pear"),
        # Exclusivity asks for the subject
        ("a lonely tree in a field", "+tree"),
        ("a single apple", "+apple, -pear"),
        ("a tree with no other trees", "+tree"),
        ("a skyscraper with no other buildings", "+skyscraper, !house"),
        ("a skyscraper with no other buildings", "+building"),
    ],
)
def test_what_a_prompt_names(prompt, expected):
    wanted = {entry[1:]: SIGNS[entry[0]] for entry in expected.split(", ")}
    assert find_mentions(prompt, wanted) == wanted


@pytest.mark.parametrize(
    "pair",
    [
        "bus buses", "box boxes", "glass glasses", "horse horses", "house houses", "bench benches",
        "cherry cherries", "cookie cookies", "tomato tomatoes", "shoe shoes", "leaf leaves",
        "shelf shelves", "glove gloves", "snowman snowmen", "child children", "cactus cacti",
        "ski skis", "tv tvs", "toy toys", "sheep sheep", "lens lenses", "scarf scarves",
    ],
)  # fmt: skip
def test_a_plural_has_the_stem_of_its_singular(pair):
    singular, plural = pair.split()
    assert stem(singular) == stem(plural)


def test_words_that_only_look_alike_stay_apart():
    words = ["cap", "cape", "can", "cane", "pin", "pine", "car", "care", "kit", "kite"]
    assert len({stem(word) for word in words}) == len(words)


def test_an_author_adds_names():
    synonyms = {"robot": ["android", "tin man"]}
    assert find_mentions("two androids", ["robot"], synonyms)["robot"] == SIGNS["+"]
    assert find_mentions("with no tin men", ["robot", "man"], synonyms) == {
        "robot": SIGNS["!"],
        "man": SIGNS["-"],
    }


@given(st.text(max_size=40), st.lists(st.text(max_size=10), max_size=4))
def test_any_text_is_read_and_negated_implies_mentioned(prompt, labels):
    found = find_mentions(f"no {prompt} {' '.join(labels)}", labels)
    assert set(found) == set(labels)
    assert all(mention.mentioned for mention in found.values() if mention.negated)
