"""Model formulas in R's notation, read as data: nothing in them is ever evaluated."""

import re
from dataclasses import dataclass
from typing import NoReturn

from annotation.errors import InputError

MAX_LENGTH = 2000
MAX_TERMS = 127  # seven columns, fully crossed
MAX_RANDOM_TERMS = 12
MAX_DEPTH = 10

EXAMPLE = "relation + visual_style + (1|sample_id) + (1|annotator)"
TOKEN = re.compile(r"`[^`]+`|[\w.]+|\|\||\S")
NAME = re.compile(r"`[^`]+`|(?![\d.]+$)[\w.]+")

Term = tuple[str, ...]  # one column, or the columns of an interaction


@dataclass(frozen=True)
class Formula:
    """Terms stand in R's order: by degree, then as written. The intercept is implied."""

    fixed: tuple[Term, ...] = ()
    random: tuple[Term, ...] = ()  # `(1|a/b)` is held as `(1|a) + (1|a:b)`

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for term in self.fixed + self.random for name in term))

    def __str__(self) -> str:
        def written(term: Term) -> str:
            return ":".join(name if NAME.fullmatch(name) else f"`{name}`" for name in term)

        parts = [*map(written, self.fixed), *(f"(1|{written(term)})" for term in self.random)]
        return " + ".join(parts) or "1"


def parse_formula(text: str) -> Formula:
    if len(text) > MAX_LENGTH:
        raise InputError(f"The model is longer than {MAX_LENGTH:,} characters. Shorten it.")
    return _Parser(text).formula()


def _distinct(terms: list[Term]) -> list[Term]:
    """`a:b` and `b:a` are one term."""
    seen: dict[frozenset[str], Term] = {}
    for term in terms:
        seen.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
    return list(seen.values())


class _Parser:
    """Recursive descent; `:` binds tighter than `*`, and `*` than `+`."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        self.tokens = TOKEN.findall(self.text)
        self.depth = 0

    def formula(self) -> Formula:
        if self.tokens[1:2] == ["~"] and self.tokens.pop(0).lower() != "rating":
            self.refuse("only the rating can be modelled; start with 'rating ~' or leave that out")
        self.take("~")
        order = [token.strip("`") for token in self.tokens]
        fixed: list[Term] = []
        random: list[Term] = []
        while True:
            if self.at_random_term():
                random = _distinct(random + self.random_terms())
            elif not self.take("1"):
                fixed = self.bounded(fixed + self.product())
            if not self.take("+"):
                break
        if self.tokens:
            self.unexpected("'+'")
        if len(random) > MAX_RANDOM_TERMS:
            self.refuse(f"it has more than {MAX_RANDOM_TERMS} random terms; leave some out")
        fixed = sorted((tuple(sorted(term, key=order.index)) for term in fixed), key=len)
        formula = Formula(tuple(fixed), tuple(random))
        if "rating" in map(str.lower, formula.columns):
            self.refuse("the rating cannot explain itself; take it out of the terms")
        return formula

    def at_random_term(self) -> bool:
        inside = self.tokens[: self.tokens.index(")")] if ")" in self.tokens else self.tokens
        return inside[:1] == ["("] and ("|" in inside or "||" in inside)

    def random_terms(self) -> list[Term]:
        self.take("(")
        if not (self.take("1") and self.take("|")):
            self.refuse(
                "random slopes are not supported, only random intercepts such as (1|annotator). "
                "To let an effect differ between annotators, add (1|annotator:relation)"
            )
        terms: list[Term] = []
        names = [self.name()]
        while self.tokens[:1] in (["/"], [":"]):
            if self.tokens.pop(0) == "/":
                terms.append(tuple(names))
            names.append(self.name())
        self.close()
        return [*terms, tuple(names)]

    def product(self) -> list[Term]:
        terms = self.interaction()
        while self.take("*"):
            more = self.interaction()
            terms = self.bounded(terms + more + [a + b for b in more for a in terms])
        return terms

    def interaction(self) -> list[Term]:
        terms = self.operand()
        while self.take(":"):
            more = self.operand()
            terms = self.bounded([a + b for a in terms for b in more])
        return terms

    def operand(self) -> list[Term]:
        if not self.take("("):
            return [(self.name(),)]
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.refuse(f"its brackets are more than {MAX_DEPTH} deep; write it more plainly")
        terms = self.product()
        while self.take("+"):
            terms = self.bounded(terms + self.product())
        self.close()
        self.depth -= 1
        return terms

    def name(self) -> str:
        if not self.tokens or not NAME.fullmatch(self.tokens[0]):
            self.unexpected("a column name")
        name = str(self.tokens.pop(0).strip("`"))
        if self.tokens[:1] == ["("]:
            self.refuse(f"functions such as {name}() are not supported; add the result as a column")
        return name

    def close(self) -> None:
        if not self.take(")"):
            self.unexpected("')'")

    def take(self, token: str) -> bool:
        found = self.tokens[:1] == [token]
        if found:
            del self.tokens[0]
        return found

    def bounded(self, terms: list[Term]) -> list[Term]:
        # Repeats are dropped first, unless there are so many that this alone would take long.
        if len(terms) > 10 * MAX_TERMS or len(terms := _distinct(terms)) > MAX_TERMS:
            self.refuse(f"it expands to more than {MAX_TERMS} terms; cross fewer columns")
        return terms

    def unexpected(self, wanted: str) -> NoReturn:
        found = f"'{self.tokens[0]}' stands" if self.tokens else "it ends"
        self.refuse(
            f"{found} where {wanted} should be. Use column names (odd ones in `backticks`), "
            f"+ * : and random intercepts, as in '{EXAMPLE}'"
        )

    def refuse(self, cause: str) -> NoReturn:
        raise InputError(f"The model '{self.text}' cannot be used: {cause}.")
