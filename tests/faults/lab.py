"""One open study on a running server, with a disk and a database that a test may break."""

import csv
import io
import json
import zipfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

from tests.browser.studies import RATINGS, write_plain
from tests.faults.crowd import Crowd
from tests.installation import Installation, free_port
from tests.processes import child_of

SLUG, CODE = "plain", "PLAIN1"
CONFIG = f'practice = []\nannotators_per_list = 10000\n[panel]\ncompletion_code = "{CODE}"'
TRIALS = RATINGS + 2

START_ANALYSIS = f"""
from studyapp.console.jobs import start_job
ada, _ = User.objects.get_or_create(username="ada")
start_job("analysis", ada, Study.objects.get(slug="{SLUG}"))
"""
LAST_JOB = """
import json
print(json.dumps(Job.objects.values("state", "problems").latest("id")))
"""


class Lab(Installation):
    def __init__(self, folder, disk, cluster):
        super().__init__(folder, server_url=cluster and cluster.url)
        self.disk, self.cluster = disk, cluster
        self.home = disk.folder / "home"
        self.env |= {"STUDYAPP_HOME": str(self.home), "STUDYAPP_SESSIONS_A_MINUTE": "100000"}
        self.port, self.server, self._serving = free_port(), None, ExitStack()
        self.site = f"http://127.0.0.1:{self.port}"
        self.link = f"{self.site}/s/{SLUG}/"
        dataset = write_plain(self.folder / "plain")
        (dataset / "study.toml").write_text(CONFIG)
        self.run("import_dataset", dataset, "--study", SLUG, "--open")

    def begin_test(self):
        """With the server running, however the last test left it."""
        if self.server is None or self.server.poll() is not None:
            self.start()
        self.log.write_text("")
        self.began = datetime.now(UTC) - timedelta(milliseconds=1)  # as exports round

    def start(self):
        self.kill()
        self._serving.enter_context(self.serve(port=self.port))

    def kill(self):
        """`kill -9`, of every process that the server has."""
        self._serving.close()

    def crowd(self, **manner):
        return Crowd(self.site, SLUG, **manner).at_work()

    def assert_stored_once(self, crowd, visitor=None, rated=None):
        """Since the test began, the exports gained its answers, `visitor`'s, and no more."""
        bundle = self.folder / "bundle.zip"
        self.run("export", "bundle", "--study", SLUG, "--out", bundle)
        people, answers = (_table(bundle, name) for name in ("annotators", "answers"))
        people = [x for x in people if datetime.fromisoformat(x["started_at"]) >= self.began]
        expected = crowd.finished + ([visitor.name] if visitor else [])
        assert sorted(row["annotator"] for row in people) == sorted(expected)
        assert {(row["status"], row["answers"]) for row in people} == {("finished", str(TRIALS))}
        stored = {(x["annotator"], int(x["position"])): json.loads(x["answer"]) for x in answers}
        assert len(stored) == len(answers)
        assert {key: stored.get(key) for key in crowd.acknowledged} == crowd.acknowledged
        if visitor:
            rows = [row for row in _table(bundle, "ratings") if row["annotator"] == visitor.name]
            assert {row["sample_id"]: int(row["rating"]) for row in rows} == rated
        assert "Traceback" not in self.log.read_text(), self.log.read_text()[-5000:]

    def start_analysis(self):
        """As the console does it. Gives the process of the job."""
        self.run("shell", "-c", START_ANALYSIS)
        return child_of(child_of(self.server.pid, "--attached"), "--job")

    def last_job(self):
        return json.loads(self.run("shell", "-v", "0", "-c", LAST_JOB).stdout)


def _table(bundle, name):
    with zipfile.ZipFile(bundle) as archive:
        text = archive.read(f"{name}.csv").decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))
