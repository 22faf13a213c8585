"""What the report says about how the scores were made."""

from collections.abc import Iterator

from analysis.findings.metrics import MetricsFinding
from analysis.report.blocks import Block, TableBlock
from analysis.report.phrases import listed

KINDS = {
    "model": "a model's score",
    "judge": "a judge (model-labelled)",
    "baseline": "a baseline from the masks",
    "function": "a Python function",
}


def kind_sentences(found: MetricsFinding) -> Iterator[str]:
    def named(kind: str) -> list[str]:
        return [name for name, origin in found.origins.items() if origin.kind == kind]

    if baselines := named("baseline"):
        verb = "is a baseline" if len(baselines) == 1 else "are baselines"
        yield f"Of the metrics, {listed(baselines)} {verb}, computed from the masks by no model."
    if judges := named("judge"):
        yield (
            f"The ratings and rankings of {listed(judges)} are model-labelled: a model answered "
            "under the annotators' instructions. They count as a metric, never as people's answers."
        )


def origin_blocks(found: MetricsFinding) -> Iterator[Block]:
    if found.origins:
        yield TableBlock(
            "metric_origins",
            "How the scores were made.",
            {"metric": "Metric", "kind": "Kind", "model": "Model", "settings": "Settings"},
            [
                {"metric": name, "kind": KINDS[origin.kind], "model": origin.model}
                | {"settings": "; ".join(f"{k}: {v}" for k, v in sorted(origin.settings.items()))}
                for name, origin in found.origins.items()
            ],
            folded=True,
        )
