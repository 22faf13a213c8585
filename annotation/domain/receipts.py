"""The code with which someone withdraws after leaving: their pseudonym, and a signature of it."""

import hmac
import re
import unicodedata

from annotation.domain.places import PSEUDONYM_LENGTH, PSEUDONYM_SYMBOLS
from annotation.models import Study

SIGNATURE_LENGTH = 15  # 71 bits, so that guessing needs no throttle, and so no IP address
GROUP = 5


def receipt_for(study: Study, pseudonym: str) -> str:
    code = pseudonym + _signature(study, pseudonym)
    return "-".join(code[start : start + GROUP] for start in range(0, len(code), GROUP))


def pseudonym_on(study: Study, typed: str) -> str | None:
    """None unless `typed` holds a receipt of this study, in any case and with any separators."""
    # The page copies the code with its address on the next line, and people paste both.
    words = re.sub(r"https?://\S+", "", unicodedata.normalize("NFKC", typed).lower())
    code = re.sub(r"[^a-z0-9]", "", words)
    pseudonym, signature = code[:PSEUDONYM_LENGTH], code[PSEUDONYM_LENGTH:]
    return pseudonym if hmac.compare_digest(signature, _signature(study, pseudonym)) else None


def _signature(study: Study, pseudonym: str) -> str:
    number, base = int(study.keyed_hash("receipt", pseudonym), 16), len(PSEUDONYM_SYMBOLS)
    digits = (number // base**place % base for place in range(SIGNATURE_LENGTH))
    return "".join(PSEUDONYM_SYMBOLS[digit] for digit in digits)
