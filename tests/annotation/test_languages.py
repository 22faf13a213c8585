import os
import re
import shutil
import subprocess
from contextlib import chdir
from gettext import GNUTranslations
from html.parser import HTMLParser
from typing import get_args

import pytest
from django.core.management import call_command
from django.test import Client

from annotation import views
from annotation.config import StudyConfig, parse_config
from annotation.config.read import changed_config
from annotation.config.write import config_toml
from annotation.languages import CATALOGUES, ENGLISH, Language
from tests.conftest import ROOT, missing
from tests.studies import command, make_study
from tests.visitors import Visitor

TRANSLATED = [language for language in get_args(Language) if language != ENGLISH]
FRENCH = 'language = "fr"\n'
PAGES = [*(ROOT / "templates/annotator").rglob("*.html"), *ROOT.glob("templates/[45]0[04].html")]


def messages(path):
    with path.open("rb") as file:
        return {
            english: said for english, said in GNUTranslations(file)._catalog.items() if english
        }


@pytest.mark.parametrize("language", TRANSLATED)
def test_the_catalogue_is_complete_and_compiled(language, tmp_path, settings):
    if not shutil.which("xgettext"):
        missing("GNU gettext is not installed")
    for folder in ("annotation", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.pyc"))
    settings.LOCALE_PATHS = [tmp_path / "annotation/locale"]
    with chdir(tmp_path):
        call_command("makemessages", locale=[language], verbosity=0)
    source = settings.LOCALE_PATHS[0] / language / "LC_MESSAGES/django.po"
    # --check compares the placeholders of each translation with those of its English.
    check = ["msgfmt", "--check", "--statistics", "-o", tmp_path / "fresh.mo", source]
    done = subprocess.run(check, capture_output=True, text=True, env={"PATH": os.environ["PATH"]})
    assert re.fullmatch(r"\d+ translated messages.\n", done.stderr), done.stderr
    shipped = CATALOGUES / language / "LC_MESSAGES/django.mo"
    assert messages(shipped) == messages(tmp_path / "fresh.mo")


class Words(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_data(self, data):
        self.found += re.findall(r"[A-Za-z]+", data)

    def handle_starttag(self, tag, attrs):
        for name, value in attrs:
            if name in ("aria-label", "alt", "title", "placeholder"):
                self.handle_data(value)


def test_no_template_has_words_outside_the_catalogue():
    untagged = {
        page.name: Words(re.sub(r"\{%.*?%\}|\{\{.*?\}\}|\{#.*?#\}", "", page.read_text())).found
        for page in PAGES
    }
    assert {name for name, words in untagged.items() if words} == {"400.html"}  # for the operator


def test_default_wording_follows_the_language_and_own_wording_stays():
    own = 'title = "Mine"\n[questions]\nmarks = "Où ?"\n[[practice]]\n'
    own += 'image = "builtin:kite"\nprompt = "a red kite"\nfeedback = "Well done"'
    config = parse_config((FRENCH + own).encode(), "study.toml")
    assert (config.title, config.questions.marks) == ("Mine", "Où ?")
    assert config.consent.startswith("Cette étude")
    assert config.questions.rating.startswith("Dans quelle mesure")
    assert config.scale.labels[0] == "Pas du tout"
    assert [(t.prompt, t.feedback) for t in config.practice] == [
        ("un cerf-volant rouge", "Well done")
    ]
    back = changed_config(config, {"language": "en"}, "the form")
    assert back == parse_config(own.encode(), "study.toml")


def test_defaults_that_a_form_or_a_downloaded_file_repeats_follow_too():
    french, english = parse_config(FRENCH.encode(), "study.toml"), StudyConfig()
    posted = {"language": "fr", "consent": english.consent.strip().replace("\n", "\r\n")}
    assert changed_config(english, posted, "the form") == french
    edited = config_toml(english).replace('language = "en"', 'language = "fr"')
    assert parse_config(edited.encode(), "study.toml") == french


def test_a_scale_with_one_label_of_its_own_is_left_whole():
    labels = ("Not at all", "Poorly", "Partly", "Mostly", "Exactly")
    config = changed_config(StudyConfig(), {"language": "fr", "scale": {"labels": labels}}, "")
    assert config.scale.labels == labels


@pytest.mark.django_db
def test_a_draft_can_change_its_language(tmp_path):
    make_study(tmp_path, opened=False)
    (tmp_path / "fr.toml").write_text(FRENCH)
    command("study", "configure", "--config", tmp_path / "fr.toml")
    intro = Visitor().call("GET", "studies/pilot/intro")[1]
    assert (intro["language"], intro["practice"][0]["prompt"]) == ("fr", "un cerf-volant rouge")


@pytest.mark.django_db
def test_the_study_picks_the_language_and_the_console_stays_english(tmp_path):
    make_study(tmp_path, "french", toml=FRENCH)
    make_study(tmp_path, "english")
    german, french = (Client(headers={"Accept-Language": name}) for name in ("de", "fr"))
    for path, words in {"": "Non, merci", "withdraw/": "code de retrait", "x": "rien ici"}.items():
        page = german.get(f"/s/french/{path}").text
        assert '<html lang="fr">' in page
        assert words in page
    for path, words in {
        "/s/english/": "No, thanks",
        "/login/": "Password",
        "/x": "nothing",
    }.items():
        page = french.get(path).text
        assert '<html lang="en">' in page
        assert words in page


@pytest.mark.django_db
def test_a_failure_is_told_in_the_studys_language(tmp_path, monkeypatch):
    make_study(tmp_path, toml=FRENCH)
    monkeypatch.setattr(views, "reverse", None)
    reply = Client(raise_request_exception=False).get("/s/pilot/")
    assert (reply.status_code, "Une erreur s’est produite" in reply.text) == (500, True)


@pytest.mark.django_db
def test_refusals_are_in_the_studys_language(tmp_path):
    make_study(tmp_path, toml=FRENCH)
    visitor = Visitor().arrive()
    arrival = {"consent": True, "params": {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}}
    replies = [
        visitor.put(1, {"value": 9}),
        visitor.put(1, {"{x}": 1}),
        Visitor().call("POST", "studies/pilot/sessions", arrival),
    ]
    visitor.call("DELETE", "session")
    assert [reply["detail"] for _, reply in (*replies, visitor.complete())] == [
        "'value' doit être un point de l’échelle 1-5.",
        "'{x}' ne fait pas partie d’une réponse de type rating.",
        "Ce lien contient encore un champ non rempli pour PROLIFIC_PID. "
        "Rouvrez l’étude depuis le site de votre plateforme.",
        "Votre participation a été retirée et vos réponses ont été effacées.",
    ]
