"""Simulated ratings and votes on a few systems, of which the first is the best."""

import numpy as np
import pandas as pd

NAMES = ("ours", "rival", "old")
TAGS = np.array(["counting", "text", "counting; text"])
PROMPTS = 30


def simulated_ratings(names=NAMES, annotators=3, taste=0.0):
    rng = np.random.default_rng(0)
    prompt, system, person = (c.ravel() for c in np.indices((PROMPTS, len(names), annotators)))
    opinion = np.linspace(4, 2.5, len(names))[system] + rng.normal(0, 0.6, len(prompt))
    opinion += rng.normal(0, 0.5, (PROMPTS, len(names)))[prompt, system]
    opinion += rng.normal(0, taste, (annotators, len(names)))[person, system]
    return pd.DataFrame(
        {
            "annotator": [f"a{n}" for n in person],
            "sample_id": [f"s{s}-{p}" for s, p in zip(system, prompt, strict=True)],
            "system": np.array(names)[system],
            "prompt": [f"prompt {n}" for n in prompt],
            "tags": TAGS[prompt % 3],
            "rating": opinion.round().clip(1, 5),
        }
    )


def simulated_votes(names=NAMES, annotators=20, count=600):
    rng = np.random.default_rng(0)
    first, prompt = rng.integers(len(names), size=count), rng.integers(PROMPTS, size=count)
    second = (first + rng.integers(1, len(names), count)) % len(names)
    merit = np.linspace(1.5, 0, len(names)) + rng.normal(0, 0.5, (PROMPTS, len(names)))
    lead = merit[prompt, first] - merit[prompt, second] + rng.logistic(size=count)
    return pd.DataFrame(
        {
            "annotator": [f"a{n}" for n in rng.integers(annotators, size=count)],
            "prompt": [f"prompt {n}" for n in prompt],
            "tags": TAGS[prompt % 3],
            "model_a": np.array(names)[first],
            "model_b": np.array(names)[second],
            "winner": np.select([lead > 0.4, lead < -0.4], ["model_a", "model_b"], "tie"),
        }
    )
