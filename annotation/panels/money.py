"""Amounts of money. They are whole cents everywhere but on the way in and out."""

import re
from decimal import ROUND_HALF_UP, Decimal

SYMBOLS = {"GBP": "£", "USD": "$", "EUR": "€"}
# Two decimals at most, so that "1,500" is refused and never guessed at.
AMOUNT = re.compile(r"([0-9]{0,7})(?:[.,]([0-9]{1,2}))?")


def parse_cents(text: str, currency: str) -> int | None:
    match = AMOUNT.fullmatch(text.strip().removeprefix(SYMBOLS.get(currency, "")).strip())
    if not match or not match[0]:
        return None
    return int(match[1] or 0) * 100 + int((match[2] or "").ljust(2, "0"))


def decimal_amount(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def money(cents: int, currency: str) -> str:
    amount = f"{decimal_amount(cents):,}"
    return f"{SYMBOLS[currency]}{amount}" if currency in SYMBOLS else f"{amount} {currency}"


def with_fee(cents: int, fee: float) -> int:
    return int((cents * (1 + Decimal(str(fee)))).to_integral_value(ROUND_HALF_UP))
