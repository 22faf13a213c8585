import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.config.formula import parse_formula
from annotation.errors import InputError


# The expansions are those of R's terms() and lme4's findbars().
@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("rating ~ a+b", "a + b"),
        ("~ 1 + a + a", "a"),
        ("1", "1"),
        ("a*b*c", "a + b + c + a:b + a:c + b:c + a:b:c"),
        ("b:a + a + a:b", "a + b:a"),
        ("a + c*b:a", "a + c + a:b + a:c:b"),
        ("(a + b)*c", "a + b + c + a:c + b:c"),
        (
            "factors.added + ( 1 | list / annotator )",
            "factors.added + (1|list) + (1|list:annotator)",
        ),
        ("(1|a:b/c) + (1|b:a)", "(1|a:b) + (1|a:b:c)"),
        ("(x|g)", "(1 + x|g)"),
        ("(1 + (a + b)*c | g)", "(1 + a + b + c + a:c + b:c|g)"),
        ("(1 + x + z || g) + (1|g)", "(1|g) + (0 + x|g) + (0 + z|g)"),
        ("(0 + x | a/b)", "(0 + x|a) + (0 + x|a:b)"),
        ("`cfg-scale` + größe + 3d", "`cfg-scale` + größe + 3d"),
    ],
)
def test_formulas_expand_as_in_r(text, expanded):
    assert str(parse_formula(text)) == expanded


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it ends where a column name should be"),
        ("a +", "it ends where a column name should be"),
        ("a b", "'b' stands where '+' should be"),
        ("a - 1", "'-' stands where"),
        ("0 + a", "'0' stands where"),
        ("(1|a", "it ends where ')' should be"),
        ("(1|a)*b", "'*' stands where"),
        ("(0|annotator)", "a random term is empty"),
        ("(a b|annotator)", "'b' stands where '|' should be"),
        ("(a|g) + (b|g)", "(1 + a|g) and (1 + b|g) hold the same effect"),
        ("(rating|g)", "cannot explain itself"),
        ("log(rt_ms)", "functions such as log()"),
        ("__import__('os').getcwd()", "functions such as __import__()"),
        ("rt_ms ~ a", "only the rating can be modelled"),
        ("rating + a", "cannot explain itself"),
        ("*".join("abcdefgh"), "more than 127 terms"),
        ("+".join(f"(1|g{i})" for i in range(17)), "more than 16 random terms"),
        ("(" * 900 + "a" + ")" * 900, "more than 10 deep"),
        ("a" * 2001, "longer than 2,000 characters"),
    ],
    ids=lambda text: text[:24],
)
def test_a_refusal_names_the_cause(text, cause):
    with pytest.raises(InputError) as refusal:
        parse_formula(text)
    assert cause in str(refusal.value)


@given(st.lists(st.sampled_from([*"ab01+*:/()|~` ", "(1|", "rating"]), max_size=12).map("".join))
def test_any_text_is_refused_or_survives_being_written_out(text):
    with contextlib.suppress(InputError):
        formula = parse_formula(text)
        assert set(parse_formula(str(formula)).columns) == set(formula.columns)
