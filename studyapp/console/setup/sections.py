"""Which keys of the study file each page edits, and the words for them."""

from dataclasses import dataclass
from typing import get_args

from django.utils.translation import get_language_info

from annotation.config.benchmark_wording import WORDING
from annotation.languages import Language
from annotation.panels import PANELS

MARKDOWN = "Markdown: **bold**, lists and links work."


@dataclass(frozen=True)
class Setting:
    key: str  # as in "quality.fast_ms"
    label: str
    help: str = ""
    rows: int = 0  # of a text area
    choices: tuple[tuple[str, str], ...] = ()


PANEL_NAMES = tuple((panel.name, panel.title) for panel in PANELS.values())
REMARKS = {"fr": " (a model’s translation)"}
LANGUAGES = tuple(
    (code, get_language_info(code)["name"] + REMARKS.get(code, "")) for code in get_args(Language)
)

# By page, then by heading.
SECTIONS: dict[str, dict[str, tuple[Setting, ...]]] = {
    "wording": {
        "Before the first image": (
            Setting(
                "language",
                "Language",
                "Of the buttons, and of any wording that you have not changed.",
                choices=LANGUAGES,
            ),
            Setting("title", "Title"),
            Setting("contact", "Contact", "Whom annotators can write to."),
            Setting("consent", "Consent", MARKDOWN, rows=12),
            Setting("instructions", "Instructions", MARKDOWN, rows=8),
        ),
        "Rating and ranking": (
            Setting("questions.rating", "Rating question"),
            Setting("scale.labels", "Scale", "One label a line, lowest first.", rows=5),
            Setting("marks", "Also ask people to mark problems on the image"),
            Setting("questions.marks", "Question about problems"),
            Setting("questions.image_ranking", "Question for ranking images"),
            Setting("questions.prompt_ranking", "Question for ranking descriptions"),
        ),
        "At the end": (
            Setting("debrief", "Debrief", MARKDOWN, rows=4),
            Setting("compare", "Show people how their ratings compare with others’"),
        ),
    },
    "rules": {
        "Lists": (
            Setting("lists.size", "Items a list", "Unless the dataset brings its own lists."),
            Setting("lists.checks", "Attention checks a list", "From the dataset’s check rows."),
            Setting(
                "lists.instructed",
                "Instructed checks a list",
                "These say which rating to choose. Prolific accepts no other kind as grounds.",
            ),
            Setting("lists.rankings", "Rankings a list"),
            Setting("lists.seed", "Seed", "The same seed gives the same lists."),
            Setting(
                "rank_by",
                "Groups to rank",
                choices=(("", "The dataset’s own"), ("prompt", "Images that share a prompt")),
            ),
            Setting("image_size", "Longest side of an image, in pixels"),
        ),
        "Quality": (
            Setting("quality.flags_to_exclude", "Flags that exclude someone"),
            Setting("quality.check_tolerance", "Points off that fail a check", "On a 1–5 scale."),
            Setting("quality.fast_ms", "A rating is too fast under, in milliseconds"),
            Setting("quality.fast_share", "Share of fast ratings that is a flag", "From 0 to 1."),
            Setting("quality.exclude_same_rating", "Exclude for one rating throughout"),
            Setting("quality.min_correlation", "Warn of a correlation with the others under"),
            Setting("quality.correlation_is_flag", "Count that warning as a flag"),
        ),
        "Analysis": (
            Setting(
                "analysis.margin",
                "Smallest difference that matters, in points",
                "An eighth of the scale if left empty.",
            ),
            Setting("analysis.min_ratings", "Ratings needed for a verdict on a pair"),
            Setting("analysis.min_rankings", "Rankings needed for a verdict on a group"),
            Setting(
                "analysis.model",
                "Mixed model",
                "Such as generator + (1|sample_id) + (1|annotator). Chosen for you if left empty.",
            ),
        ),
    },
    "recruiting": {
        "Places": (
            Setting("annotators_per_list", "Included annotators wanted for each list"),
            Setting("hold_minutes", "Minutes of silence before a place is offered again"),
            Setting(
                "panel.surplus",
                "Surplus let in from a panel once the study is full",
                "As a share of the places, since a panel counts its own.",
            ),
        ),
        "Pay": (
            Setting("panel.reward", "Reward for one session"),
            Setting("panel.currency", "Currency", "Three capitals, such as GBP or USD."),
            Setting("panel.fee", "The panel’s fee", "As a share of the pay, such as 0.333."),
            Setting("panel.minutes", "Minutes told to the panel", "Estimated if left empty."),
        ),
        "Panel": (
            Setting("panel.name", "People come from", choices=PANEL_NAMES),
            Setting("panel.required", "Turn away links without a panel id"),
            Setting("panel.study_id", "The panel’s id of this study", "Others are turned away."),
            Setting("panel.id_parameter", "Name of the id in the link", "For another panel only."),
            Setting("panel.completion_code", "Completion code", "Made for you if left empty."),
            Setting("panel.no_consent_code", "Prolific’s code for no consent"),
            Setting("panel.failed_check_code", "Prolific’s code for failed checks"),
            Setting(
                "panel.redirect_url",
                "Where people go when they finish",
                "SONA’s client-side completion URL, or any address with {code} and {id} in it.",
            ),
            Setting("panel.decline_url", "Where people go who decline"),
        ),
    },
}


FOR_RATINGS = (
    *("questions.", "scale.", "marks", "compare", "analysis."),
    *("lists.instructed", "lists.rankings", "rank_by", "quality.check_tolerance"),
    *("quality.exclude_same_rating", "quality.min_correlation", "quality.correlation_is_flag"),
)
REWORDED = {
    each.key: each
    for each in (
        Setting("lists.size", "Questions a list"),
        Setting("lists.checks", "Gold items a list", "These are the attention checks."),
        Setting("quality.fast_ms", "An answer is too fast under, in milliseconds"),
        Setting("quality.fast_share", "Share of fast answers that is a flag", "From 0 to 1."),
    )
}
SAMPLING = (
    Setting(
        "lists.sample", "Questions in all", "Drawn evenly from the categories. All if left empty."
    ),
    Setting(
        "lists.gold",
        "Your own gold items",
        "Easy questions’ ids, one a line, in place of ours.",
        rows=3,
    ),
)
ASKED = {
    "choice": Setting("questions.choice", "Question for choosing"),
    "region": Setting("questions.region", "Instruction for painting"),
}


def headings_of(section: str, benchmark: str | None) -> dict[str, tuple[Setting, ...]]:
    """A benchmark has nothing that is about ratings, and a few settings of its own."""
    if not benchmark:
        return SECTIONS[section]
    asked = tuple(setting for kind, setting in ASKED.items() if kind in WORDING[benchmark])
    added = {"Lists": SAMPLING, "Rating and ranking": asked}
    headings = {}
    for heading, settings in SECTIONS[section].items():
        kept = (REWORDED.get(s.key, s) for s in settings if not s.key.startswith(FOR_RATINGS))
        if own := (*added.get(heading, ()), *kept):
            headings["The questions" if own == asked else heading] = own
    return headings
