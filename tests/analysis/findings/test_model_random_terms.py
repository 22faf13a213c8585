"""Which random terms a design calls for."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from analysis.data import Skipped
from analysis.findings.models import find_models
from analysis.report.blocks import FigureBlock, TableBlock
from analysis.report.sections.models import section
from tests.ordinal_ratings import as_study

BOTH = "(1|sample_id) + (1|annotator)"


def ratings(images):
    """Three annotators rate two systems' images for eight prompts."""
    annotator, prompt, system, image = np.indices((3, 8, 2, images)).reshape(4, -1)
    return pd.DataFrame(
        {
            "annotator": annotator,
            "sample_id": (prompt * 2 + system) * images + image,
            "prompt": prompt,
            "system": system,
            "rating": np.random.default_rng(0).integers(1, 6, len(prompt)),
        }
    )


def formula_of(frame):
    return find_models(as_study(frame)).formula


def test_a_factor_gets_a_term_within_prompts_only_where_it_has_replicates():
    expected = f"system + {BOTH} + (1|prompt) + (1|annotator:system)"
    assert formula_of(ratings(1)) == expected
    assert formula_of(ratings(2)) == f"{expected} + (1|prompt:system)"


def test_a_factor_that_is_constant_within_a_unit_gets_no_term_there():
    frame = ratings(2)
    by_prompt = frame.assign(system=frame["prompt"] % 2)
    assert formula_of(by_prompt) == f"system + {BOTH} + (1|prompt) + (1|annotator:system)"
    by_annotator = frame.assign(annotator=frame["annotator"] * 2 + frame["system"])
    assert formula_of(by_annotator) == f"system + {BOTH} + (1|prompt) + (1|prompt:system)"


def test_images_and_prompt_ids_count_where_they_repeat():
    frame = ratings(1).drop(columns="system")
    frame = frame.assign(prompt_id=frame["prompt"], prompt=frame["sample_id"])
    assert formula_of(frame) == f"{BOTH} + (1|prompt_id)"
    assert formula_of(frame.assign(image_id=frame["sample_id"] % 5)).endswith("(1|image_id)")


def test_stimuli_without_a_prompt_lose_no_rating():
    frame = ratings(1)
    found = find_models(as_study(frame.assign(prompt=frame["prompt"].where(frame["prompt"] > 1))))
    assert (found.ratings, found.levels["prompt"]) == (48, 6 + 4)


@pytest.mark.parametrize(
    ("model", "missing"),
    [
        (f"system + {BOTH}", ("(1|prompt)", "(1|annotator:system)", "(1|prompt:system)")),
        ("system + (1|sample_id) + (system|annotator) + (1|prompt/system)", ()),
        (f"prompt + {BOTH}", ("(1|annotator:prompt)",)),
        (f"dose + {BOTH} + (1|prompt)", ("(0 + dose|annotator)", "(0 + dose|prompt)")),
    ],
)
def test_a_given_formula_is_fitted_as_given_and_told_what_it_lacks(model, missing):
    frame = ratings(2)
    frame = frame.assign(system=frame["system"].map("s{}".format), dose=frame["sample_id"] % 3)
    shown = section(as_study(frame, model))
    assert shown.results["models"]["missing_terms"] == missing
    beside = [sentence for sentence in shown.findings if "The formula lacks" in sentence]
    assert len(beside) == bool(missing)
    assert all(term in beside[0] for term in missing)


def frozen(data, plan):
    return replace(data, study=SimpleNamespace(plan=plan))


def test_a_study_frozen_in_format_1_keeps_its_default_and_gains_the_corrected_model():
    frame = ratings(4)
    felt = frame["rating"] / 2 + np.array([0, 3, 3, 0, 0, 3, 3, 3])[frame["prompt"]]
    style = np.where(frame["prompt"] % 4 == 0, "photo", "svg")
    style[frame["prompt"] == 7] = "photo"
    data = as_study(frame.assign(visual_style=style, rating=felt.round().clip(1, 5)))
    shown = section(frozen(data, {}))

    assert shown.results["models"]["formula"] == f"visual_style + {BOTH}"
    assert shown.results["models_corrected"] == section(data).results["models"]
    assert "found no clear effect" in shown.findings[0]
    assert "Only the planned model finds a clear effect of visual_style[svg]" in shown.findings[-1]
    names = [b.name for b in shown.blocks if isinstance(b, TableBlock | FigureBlock)]
    assert len(set(names)) == len(names)
    assert {"model_linear", "model_linear_corrected"} <= set(names)


def test_a_correction_that_cannot_be_fitted_is_said_to_be_missing(monkeypatch):
    data = frozen(as_study(ratings(1)), {})
    found = replace(find_models(data), corrected=Skipped("No model was fitted: too wide."))
    monkeypatch.setattr("analysis.report.sections.models.find_models", lambda _: found)
    assert section(data).blocks[0].text.endswith("the design. No model was fitted: too wide.")


@pytest.mark.parametrize(("plan", "model"), [({"format": 2}, None), (None, None), ({}, BOTH)])
def test_other_studies_have_one_model(plan, model):
    data = as_study(ratings(1), model)
    assert section(frozen(data, plan)).results == section(data).results
