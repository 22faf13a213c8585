"""What we read of Prolific's replies. The rest, participants' IP addresses too, is dropped."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

ID_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
# Prolific's kinds of completion code, and their keys in [panel].
CODE_KEYS = {
    "COMPLETED": "completion_code",
    "NO_CONSENT": "no_consent_code",
    "FAILED_ATTENTION_CHECK": "failed_check_code",
}


def _one_spelling(status: str) -> str:
    """Prolific's documentation has both AWAITING REVIEW and AWAITING_REVIEW."""
    return status.upper().replace("_", " ").replace("TIMED OUT", "TIMED-OUT")


Id = Annotated[str, StringConstraints(pattern=ID_PATTERN)]
Status = Annotated[str, StringConstraints(max_length=40), AfterValidator(_one_spelling)]
Cents = Annotated[float, Field(ge=0, lt=2**31)]


class CompletionCode(BaseModel):
    code: Annotated[str, StringConstraints(max_length=64)] | None = None
    code_type: str = ""


class Listing(BaseModel):
    id: Id
    status: Status
    external_study_url: str | None = None
    total_available_places: int = Field(ge=0)
    estimated_completion_time: int = Field(ge=0)
    reward: Cents
    total_cost: Cents | None = None
    currency_code: Annotated[str, StringConstraints(max_length=3)] | None = None
    completion_codes: list[CompletionCode] = []

    @property
    def codes(self) -> dict[str, str]:
        """The first of each kind."""
        return {
            CODE_KEYS[each.code_type]: each.code
            for each in reversed(self.completion_codes)
            if each.code and each.code_type in CODE_KEYS
        }


class RemoteSubmission(BaseModel):
    id: Id
    participant_id: Annotated[str, StringConstraints(to_lower=True, max_length=200)] | None = None
    status: Status
    bonus_payments: list[Cents] | None = None


class Meta(BaseModel):
    count: int | None = None


class SubmissionPage(BaseModel):
    results: list[RemoteSubmission]
    meta: Meta = Meta()


class Quote(BaseModel):
    id: Id
    amount: Cents
    total_amount: Cents  # with the fee and VAT
