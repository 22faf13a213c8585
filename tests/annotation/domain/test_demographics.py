import zipfile

import pytest

from annotation.domain.demographics import demographics_of, import_demographics
from annotation.domain.withdrawal import withdraw
from annotation.errors import InputError
from annotation.panels.demographics import read_demographics
from tests.studies import command, exported, make_study
from tests.visitors import Visitor

pytestmark = pytest.mark.django_db
PEOPLE, SESSIONS = ([f"{kind}{n}" * 12 for n in range(4)] for kind in "ab")
FILE = f"""\
Submission id,Participant id,Status,Started at,Time taken,Completion code,Age,Student status,Note
{SESSIONS[0]},{PEOPLE[0]},APPROVED,2026-01-02T10:00:00Z,431,C0DE,31,Yes,is {PEOPLE[0]}
{SESSIONS[3]},{PEOPLE[0]},RETURNED,2026-01-02T11:00:00Z,,,CONSENT_REVOKED,CONSENT_REVOKED,
{SESSIONS[1]},{PEOPLE[1]},APPROVED,2026-01-02T10:01:00Z,502,C0DE,DATA_EXPIRED,No,
""".encode()


@pytest.fixture
def study(tmp_path):
    made = make_study(tmp_path)
    for person, session in zip(PEOPLE[:3], SESSIONS, strict=False):
        Visitor().arrive(PROLIFIC_PID=person, SESSION_ID=session)
    return made


def test_traits_reach_the_export_and_ids_do_not(study, tmp_path):
    joined = import_demographics(study, FILE, "export.csv")
    assert (joined.matched, joined.unmatched, joined.kept) == (2, 1, ["age", "student_status"])
    rows = exported("annotators")
    traits = [(row["demographics.age"], row["demographics.student_status"]) for row in rows]
    assert traits == [("31", "Yes"), ("", "No"), ("", "")]
    command("export", "bundle", "--out", tmp_path / "b.zip")
    with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
        shared = b"".join(map(bundle.read, bundle.namelist())).decode(errors="ignore")
    shared += str(joined) + str(list(study.events.values()))
    assert "demographics.age" in shared
    assert [each for each in PEOPLE + SESSIONS if each in shared] == []


def test_a_later_file_replaces_and_a_withdrawal_erases(study):
    import_demographics(study, FILE, "export.csv")
    import_demographics(study, f"ParticipantId;Age\n{PEOPLE[0].upper()};32".encode(), "connect.csv")
    withdraw(study.annotators.order_by("pk")[1])
    assert [each.traits for each in demographics_of(study)] == [{"age": "32"}]


def test_a_useless_file_is_refused_with_its_cause(study):
    for content, cause in [
        (b"Name,Age\nAnn,30\n", "no column 'participant_id'"),
        (b"Participant id,Age\nstranger,30\n", "no row whose id"),
        (b"Participant id,Status\nstranger,APPROVED\n", "only ids"),
    ]:
        with pytest.raises(InputError, match=f"x.csv: .*{cause}"):
            import_demographics(study, content, "x.csv")


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Birthdate", "3 May 1990"),
        ("Full name", "Ann Lee"),
        ("Postcode", "AB1 2CD"),
        ("Q1", "1990-05-03"),
        ("Q1", "ann@uni.example"),
        ("Q1", "203.0.113.7"),
        ("Q1", "40412"),
    ],
)
def test_an_identifying_column_is_known_by_its_name_or_its_values(header, value):
    file = read_demographics(f"participant_id,{header},Age\n40412,{value},30\n".encode(), "x.csv")
    assert (file.kept, file.dropped) == (["age"], ["participant_id", header])
