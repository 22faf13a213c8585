"""TIFA (Hu et al., 2023)."""

from analysis.scorers.questions.metric import QuestionMetric

BRIEF = """\
Write questions that test whether an image matches the description below. Cover every object, \
person, animal, attribute, colour, number, activity, place and spatial relation that it states, \
and nothing that it does not. Each question must make sense to someone who sees only the image. \
Use both yes/no questions, and questions with four choices of which one is right.

Reply with a JSON list alone. For "two red kites", that could be:
[{"question": "Are there kites?", "choices": ["yes", "no"], "answer": "yes"},
 {"question": "How many kites are there?", "choices": ["1", "2", "3", "4"], "answer": "2"},
 {"question": "What colour are the kites?", "choices": ["blue", "green", "red", "white"], \
"answer": "red"}]"""


class Tifa(QuestionMetric):
    """An image's share of rightly answered questions about its prompt."""

    kind = "tifa"
    brief = BRIEF
