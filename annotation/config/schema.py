"""Every key of study.toml, with its default and its limits."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    StrictBool,
    StringConstraints,
    model_validator,
)

from annotation.config import wording
from annotation.config.fields import Benchmark, Line, Markdown, Number, OptionalLine, Section, Whole
from annotation.config.panel import PanelSettings
from annotation.languages import ENGLISH, Language
from annotation.scale import Scale, plain_number


class Questions(Section):
    rating: Line = str(wording.QUESTIONS["rating"])
    image_ranking: Line = str(wording.QUESTIONS["image_ranking"])
    prompt_ranking: Line = str(wording.QUESTIONS["prompt_ranking"])
    marks: Line = str(wording.QUESTIONS["marks"])
    choice: Line = str(wording.QUESTIONS["choice"])
    region: Line = str(wording.QUESTIONS["region"])


class ScaleSettings(Section):
    labels: tuple[Line, ...] = Field(
        tuple(map(str, wording.SCALE_LABELS)), min_length=2, max_length=11
    )
    points: tuple[Number, ...] | None = None  # 1, 2, 3 … unless given

    @model_validator(mode="after")
    def _one_label_a_point(self) -> Self:
        if self.points is not None and len(self.points) != len(self.labels):
            raise ValueError(
                f"has {len(self.points)} points and {len(self.labels)} labels. "
                "Give one label for every point"
            )
        if any(a >= b for a, b in pairwise(self.points or ())):
            raise ValueError("must list its points from the lowest to the highest")
        return self


class PracticeTrial(Section):
    image: Line  # a path from the study file's folder
    prompt: Line
    feedback: OptionalLine = ""


class ProfileQuestion(Section):
    name: Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
    question: Line
    options: tuple[Line, ...] = Field((), max_length=300)  # free text when there are none
    required: StrictBool = False


class ListRules(Section):
    size: Annotated[Whole, Field(ge=1, le=1000)] = 16  # items, not counting checks
    checks: Annotated[Whole, Field(ge=0, le=100)] = 2
    instructed: Annotated[Whole, Field(ge=0, le=10)] = 0  # checks that say which rating to choose
    rankings: Annotated[Whole, Field(ge=0, le=1000)] = 5
    seed: Whole = Field(0, ge=0)
    # Of a benchmark: how many of its items are asked, and the ids of those that serve as checks.
    sample: Annotated[Whole, Field(ge=1)] | None = None
    gold: tuple[Line, ...] = Field((), max_length=1000)


class QualityRules(Section):
    flags_to_exclude: Whole = Field(2, ge=1)
    check_tolerance: Number = Field(2, gt=0, le=4)  # in points of a 1–5 scale
    fast_ms: Whole = Field(1000, ge=0)
    fast_share: Number = Field(0.25, gt=0, le=1)
    exclude_same_rating: StrictBool = True
    min_correlation: Number = Field(0.3, ge=-1, le=1)
    correlation_is_flag: StrictBool = False


class AnalysisPlan(Section):
    margin: Annotated[Number, Field(gt=0)] | None = None
    min_ratings: Whole = Field(10, ge=2)
    min_rankings: Whole = Field(5, ge=1)
    model: Line | None = None

    def margin_on(self, scale: Scale) -> float:
        return self.margin or scale.span / 8


class StudyConfig(Section):
    benchmark: Benchmark | None = None  # the import sets it, by what the dataset is
    language: Language = ENGLISH
    title: Line = str(wording.TITLE)
    contact: OptionalLine = ""
    consent: Markdown = Field(str(wording.CONSENT), min_length=1)
    instructions: Markdown = str(wording.INSTRUCTIONS)
    debrief: Markdown = str(wording.DEBRIEF)
    annotators_per_list: Whole = Field(60, ge=1)
    hold_minutes: Whole = Field(30, ge=1)
    marks: StrictBool = False
    compare: StrictBool = False  # at the end, show people their ratings beside others'
    rank_by: Literal["prompt"] | None = None
    image_size: Annotated[Whole, Field(ge=64, le=4096)] = 1024
    questions: Questions = Questions()
    scale: ScaleSettings = ScaleSettings()
    practice: tuple[PracticeTrial, ...] = Field(
        tuple(
            PracticeTrial(image=image, prompt=str(words["prompt"]), feedback=str(words["feedback"]))
            for image, words in wording.PRACTICE.items()
        ),
        max_length=20,
    )
    profile: tuple[ProfileQuestion, ...] = Field((), max_length=50)
    lists: ListRules = ListRules()
    quality: QualityRules = QualityRules()
    panel: PanelSettings = PanelSettings()
    analysis: AnalysisPlan = AnalysisPlan()

    @model_validator(mode="after")
    def _profile_names_differ(self) -> Self:
        names = [question.name for question in self.profile]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"has two profile questions named '{repeated}'. Rename one")
        return self

    @model_validator(mode="after")
    def _a_benchmark_has_no_ratings(self) -> Self:
        rated = {
            "practice": self.practice,
            "lists.instructed": self.lists.instructed,
            "marks": self.marks,
            "compare": self.compare,
            "rank_by": self.rank_by,
        }
        if self.benchmark and (key := next(filter(rated.get, rated), None)):
            raise ValueError(f"sets '{key}', which is for ratings, and a benchmark has none")
        return self

    @property
    def rating_scale(self) -> Scale:
        points = self.scale.points or range(1, len(self.scale.labels) + 1)
        return Scale(tuple(plain_number(point) for point in points))
