"""Keeping text from running as a spreadsheet formula, in a way that can be undone."""

import re

# Text that already has guarding apostrophes gets one more, so that removing one is always right.
RISKY = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")


def guard(text: str) -> str:
    return f"'{text}" if RISKY.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and RISKY.match(text) else text
