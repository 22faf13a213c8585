"""Keeping text from running as a spreadsheet formula, in a way that can be undone."""

import re

# Text that already has guarding apostrophes gets one more, so that removing one is always right.
RISKY = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
NUMBER = re.compile(r"[+-][0-9]+([.,][0-9]+)?")


def guard(text: str) -> str:
    """Puts an apostrophe before text that could be a formula, which a plain number cannot."""
    return f"'{text}" if RISKY.match(text) and not NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and RISKY.match(text) else text
