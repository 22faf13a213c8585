"""VQAScore (Lin et al., 2024)."""

from argparse import ArgumentParser

from analysis.scorers.models.asking import Ask, ask_all
from analysis.scorers.models.choosing import add_model_arguments, chosen_model
from analysis.scorers.scorer import Flags, Scored, named_after
from analysis.scorers.work import Missing, Work
from annotation.origins import MetricDescription, Origin

QUESTION = 'Does this figure show "{text}"? Please answer yes or no.'


class VqaScore:
    """The probability that a model answers Yes when asked whether the image shows the prompt."""

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_model_arguments(parser)

    def __init__(self, flags: Flags) -> None:
        self.model = chosen_model(flags)
        self.name = named_after("vqascore", self.model.name)

    def score(self, work: Work) -> Scored:
        cases, values = work.cases()
        asks = {t: Ask((c.picture, QUESTION.format(text=c.prompt))) for t, c in cases.items()}
        answers = ask_all(work, self.model, asks.values(), "chance_of_yes")
        for target, ask in asks.items():
            answer = answers[ask]
            values[target] = answer if isinstance(answer, Missing) else answer.chance_of_yes or 0.0
        settings = {**self.model.settings(work), "question": QUESTION}
        origin = Origin(kind="model", model=self.model.name, settings=settings)
        return Scored(values, MetricDescription(origin=origin))
