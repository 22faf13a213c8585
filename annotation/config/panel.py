"""The [panel] table of study.toml."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    StrictBool,
    StringConstraints,
    model_validator,
)

from annotation.config.fields import Address, Number, OptionalLine, Section


class PanelSettings(Section):
    name: Literal["prolific", "other"] = "prolific"
    completion_code: Annotated[str, StringConstraints(pattern=r"^[\w.-]{0,64}$")] = ""
    study_id: OptionalLine = ""  # Prolific's id of this study; other links are then refused
    id_parameter: OptionalLine = ""
    redirect_url: Address = ""
    decline_url: Address = ""
    required: StrictBool = False  # turn away arrivals whose link has no panel id
    surplus: Number = Field(0.2, ge=0, le=10)  # as a share of the study's places

    @model_validator(mode="after")
    def _other_names_its_parameter(self) -> Self:
        if (self.name == "other") != bool(self.id_parameter):
            raise ValueError('needs name = "other" and id_parameter together, or neither')
        return self
