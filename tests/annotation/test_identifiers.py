import pytest

from annotation.identifiers import Identifiers

ID = "cb24f1a2b3c4d5e6f7a8b9c0"
KNOWN = Identifiers(
    [ID, "k8fr548hqw", "bcdfghjkmn", "Zoë O’Neill", "ada@lab.example", "48213", "Rose"]
)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"ID-{ID}-thanks", "ID-*-thanks"),
        (f"myid{ID.upper()}ok", "myid*ok"),
        (f"{ID}@email.prolific.com", "*@email.prolific.com"),
        (f"{ID[:12]}\n{ID[12:]}", "*"),
        ("receipt K8FR5-48HQW", "receipt *"),
        ("not_bcdfghjkmn’s", "not_*’s"),
        ("I am ZOË O'NEILL, ada@lab.example.", "I am *, *."),
        ("code:48213.", "code:*."),
        ("148213 or 4.8213", "148213 or 4.8213"),
        ("a rose", "a rose"),
        ({"a": [f"x{ID}", 48213, None]}, {"a": ["x*", 48213, None]}),
    ],
)
def test_an_identifier_is_found_however_it_is_written_and_nothing_else_is(text, left):
    assert KNOWN.replaced(text, "*") == left
