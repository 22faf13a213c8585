import csv
import io
import json
import re

import pytest

from studyapp.console.reports import report_page
from tests.studies import command, exported, make_study
from tests.visitors import Visitor

pytestmark = pytest.mark.django_db


def test_one_person_consents_and_leaves_and_all_totals_agree(tmp_path, admin_client):
    make_study(tmp_path)
    Visitor().arrive()
    Visitor().arrive().finish()
    page = dict(re.findall(r"<dt>(\w+)</dt><dd>(\d+)</dd>", admin_client.get("/").text))
    shown = json.loads(command("study", "show", "--json")[0])
    assert (
        int(page["Started"]) == shown["annotators"]["started"] == len(exported("annotators")) == 2
    )
    assert int(page["Answers"]) == shown["answers"] == len(exported("answers")) == 6
    assert (page["Included"], page["Active"]) == ("1", "1")


def test_a_download_is_the_export(tmp_path, admin_client):
    make_study(tmp_path)
    Visitor().arrive().finish()
    content = b"".join(admin_client.get("/studies/pilot/ratings.csv").streaming_content)
    assert list(csv.DictReader(io.StringIO(content.decode()))) == exported("ratings")


def test_only_a_researcher_gets_in(tmp_path, client, admin_client, django_user_model):
    page = report_page(make_study(tmp_path, "guarded"))
    page.parent.mkdir(parents=True)
    page.write_text("findings")
    paths = ["/", "/studies/guarded/ratings.csv", "/studies/guarded/report"]
    assert [client.get(path).url.partition("?")[0] for path in paths] == ["/login/"] * 3
    client.force_login(django_user_model.objects.create_user("passer-by"))
    assert [client.get(path).status_code for path in paths] == [302] * 3
    assert admin_client.get(paths[2]).text == "findings"
