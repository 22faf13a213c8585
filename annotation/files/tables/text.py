"""Bytes to text and to JSON, as editors and spreadsheets really save them."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.errors import InputError, Problem, raise_problems

MAX_JSON_DEPTH = 32

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
UTF8_SEQUENCE = re.compile(rb"[\xc2-\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")


def decode_text(content: bytes, origin: str) -> tuple[str, list[Problem]]:
    """The text, and a note if its encoding had to be assumed.

    Charset detectors garble short Western files, so the order is fixed: BOM, UTF-8, cp1252.
    """
    encoding = next((name for mark, name in MARKS if content.startswith(mark)), None)
    notes = []
    try:
        text = content.decode(encoding or _unmarked_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        message = "is not valid text, or mixes encodings. Save the file as UTF-8."
        broken = InputError(Problem(f"{origin}, line {line}", message))
        if encoding or UTF8_SEQUENCE.search(content):
            raise broken from error
        try:
            text = content.decode("cp1252")
        except UnicodeDecodeError:
            raise broken from error
        notes.append(Problem(origin, "is not UTF-8, so it was read as Windows-1252."))
    if "\x00" in text:
        line = text.count("\n", 0, text.index("\x00")) + 1
        message = f"is not a text file: line {line} holds a NUL. Save it as UTF-8 text."
        raise InputError(Problem(origin, message))
    # Joined files keep their marks, and DOS tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n").removesuffix("\x1a"), notes


def _unmarked_encoding(content: bytes) -> str:
    start = content[:200]
    if start[1::2].count(0) > len(start) / 4:
        return "utf-16-le"
    return "utf-16-be" if start[::2].count(0) > len(start) / 4 else "utf-8"


def json_values(text: str, origin: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line: one for JSON, many for JSON Lines."""
    decoder = json.JSONDecoder()
    next_value = re.compile(r"[^\s,]")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    problems: list[Problem] = []
    line, counted_to, position = 1, 0, 0
    while found := next_value.search(text, position):
        start = found.start()
        line, counted_to = line + text.count("\n", counted_to, start), start
        try:
            value, position = decoder.raw_decode(text, start)
            if flaw := json_flaw(value):
                problems.append(Problem(f"{origin}, line {line}", flaw))
            else:
                yield line, value
        except (ValueError, RecursionError) as error:
            position = text.find("\n{", start)
            problems.append(_syntax_problem(origin, line, error, in_lines=text[start] == "{"))
            if position < 0 or text[start] != "{" or len(problems) >= 100:
                break
    raise_problems(problems)


def json_document(content: bytes, origin: str) -> Any:
    """The one value that a file holds; a list, if it holds a value on each line."""
    values = [value for _, value in json_values(decode_text(content, origin)[0], origin)]
    if not values:
        raise InputError(Problem(origin, "is empty."))
    return values[0] if len(values) == 1 else values


def _syntax_problem(origin: str, line: int, error: Exception, in_lines: bool) -> Problem:
    if not isinstance(error, json.JSONDecodeError):
        return Problem(f"{origin}, line {line}", "holds a value too large or too deeply nested.")
    # A line that was cut short is only noticed at the start of the next one.
    cut_short = in_lines and error.lineno == line + 1 and error.colno == 1
    place = f"line {line}" if cut_short else f"line {error.lineno}, column {error.colno}"
    return Problem(f"{origin}, {place}", f"is not valid JSON ({error.msg.removesuffix(' at')}).")


def json_flaw(value: Any, depth: int = 0) -> str | None:
    """What, if anything, would keep a parsed value out of a database or a UTF-8 file."""
    if isinstance(value, str):
        return "holds a NUL or half a character. Remove it." if UNSTORABLE.search(value) else None
    if not isinstance(value, dict | list):
        return None
    if depth >= MAX_JSON_DEPTH:
        return f"is nested deeper than the limit of {MAX_JSON_DEPTH} levels."
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    return next(filter(None, (json_flaw(part, depth + 1) for part in parts)), None)


def text_lines(path: Path, max_line_bytes: int) -> Iterator[tuple[int, str]]:
    """The numbered lines that are not blank, of a file too large to read whole."""
    try:
        with path.open("rb") as file:
            start = file.peek(200)
            marked = next((name for mark, name in MARKS if start.startswith(mark)), None)
            encoding = marked or _unmarked_encoding(start)
            # Latin-1 leaves the bytes as they are, so that each line can choose its encoding.
            bytewise = encoding.startswith("utf-8")
            lines = io.TextIOWrapper(file, "latin-1" if bytewise else encoding)
            for number, line in enumerate(iter(lambda: lines.readline(max_line_bytes + 1), ""), 1):
                place = f"{path}, line {number}"
                if len(line) > max_line_bytes:
                    message = f"is over the limit of {max_line_bytes // 2**20} MB a line."
                    raise InputError(Problem(place, message))
                if bytewise and not line.isascii():
                    line = _decode_line(line.encode("latin-1"), place)
                if line := line.lstrip("\ufeff").strip().removesuffix("\x1a"):
                    yield number, line
    except OSError as error:
        raise InputError(Problem(str(path), f"cannot be read: {error.strerror}.")) from error
    except UnicodeError as error:
        raise InputError(Problem(str(path), "is not valid text. Save it as UTF-8.")) from error


def _decode_line(content: bytes, place: str) -> str:
    try:
        return decode_text(content, place)[0]
    except InputError as error:
        raise InputError(Problem(place, error.problems[0].message)) from error
