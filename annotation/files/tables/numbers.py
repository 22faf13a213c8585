"""Numbers as they are written in different countries."""

import math
import re
from collections.abc import Iterable
from typing import Literal

DecimalMark = Literal[".", ","]

MISSING = frozenset({"", "-", "–", "—", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})
PLAIN = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII)
EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ’])\d{3}(?:\1\d{3})*(?!\1)([.,]\d+)?")


def tidy(text: str) -> str:
    return " ".join(text.replace("−", "-").lower().split())


def decimal_mark(texts: Iterable[str]) -> DecimalMark | None:
    """The mark that a column's unambiguous numbers use, if they agree on one."""
    marks: set[DecimalMark] = set()
    for text in map(tidy, texts):
        found = re.search(r"\d([.,])\d+(e[+-]?\d+)? ?%?$", text)
        if found and text.count(found[1]) == 1 and not EITHER_WAY.fullmatch(text):
            marks.add("." if found[1] == "." else ",")
    return marks.pop() if len(marks) == 1 else None


def parse_number(text: str, mark: DecimalMark | None) -> float | None:
    """None for a missing value. The ValueError's message completes "'1,234' …"."""
    text = tidy(text)
    if text in MISSING:
        return None
    digits = text.removesuffix("%").rstrip()
    plain = _with_decimal_point(digits, mark)
    if not PLAIN.fullmatch(plain) or not math.isfinite(number := float(plain)):
        raise ValueError("is not a number.")
    return number if digits == text else number / 100


def _with_decimal_point(digits: str, mark: DecimalMark | None) -> str:
    if EITHER_WAY.fullmatch(digits):
        used = digits[-4]
        if mark is None and used == ",":
            as_whole, as_decimal = digits.replace(",", ""), digits.replace(",", ".")
            raise ValueError(f"may mean {as_whole} or {as_decimal}. Write it one of those ways.")
        return digits.replace(used, "." if mark in (used, None) else "")
    if grouped := GROUPED.fullmatch(digits):
        digits = digits.replace(grouped[1], "")
    return digits.replace(",", ".")
