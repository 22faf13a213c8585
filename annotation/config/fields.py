"""The kinds of value that a study file holds, with their limits."""

from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
)

MAX_BRACKETS = 200


def _web_address(url: str) -> str:
    if url and (not url.startswith(("https://", "http://")) or len(url.split()) != 1):
        raise ValueError("must be an address that starts with https://")
    return url


def _few_links(text: str) -> str:
    """Each bracket starts a search, and each reference repeats its whole address."""
    if text.count("[") > MAX_BRACKETS:
        raise ValueError(f"must have at most {MAX_BRACKETS} links and other [square brackets]")
    return text


Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
OptionalLine = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
Markdown = Annotated[str, StringConstraints(max_length=100_000), AfterValidator(_few_links)]
Address = Annotated[str, StringConstraints(max_length=2000), AfterValidator(_web_address)]
# Write a tighter limit as Annotated[Whole, Field(le=…)]: this one overrides `= Field(le=…)`.
Whole = Annotated[int, Field(strict=True, le=1_000_000)]
Number = Annotated[float, Field(strict=True)]
Benchmark = Literal["perception", "partonomy", "okdcl", "verdicts"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
