"""As many pages as a list of the bundled study has trials, with one rating on each."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets


class C(BaseConstants):
    NAME_IN_URL = "rate"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 23


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    rating = models.IntegerField(choices=[1, 2, 3, 4, 5], widget=widgets.RadioSelectHorizontal)
    rt_ms = models.IntegerField()


class Rate(Page):
    form_model = "player"
    form_fields = ["rating", "rt_ms"]


page_sequence = [Rate]
