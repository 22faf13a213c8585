from studyapp.console.jobs import kinds, start_job
from tests.researchers import researcher, run_jobs


def test_x(db, monkeypatch):
    monkeypatch.setitem(kinds.KINDS, "x", kinds.Kind("X", "builtins.vars"))
    c = researcher()
    j = start_job("x", c.user)
    assert start_job("x", c.user) == j
    assert c.get(f"/jobs/{j.pk}/").status_code == 200
    assert run_jobs()[0].state == "done"
    assert c.get(f"/jobs/{j.pk}/").status_code == 302
