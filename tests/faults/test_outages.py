"""Things break under a crowd. Nobody does anything about it but mend the cause."""

import os
import signal
import subprocess
import urllib.error
import urllib.request

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.studies import RATINGS
from tests.conftest import missing
from tests.faults.crowd import NO_REPLY, UNAVAILABLE
from tests.faults.lab import CODE, SLUG
from tests.processes import child_of, eventually, is_alive

pytestmark = pytest.mark.database

IMAGES_FETCHED = 'performance.getEntries().filter(({ name }) => name.includes("/images/")).length'
IMPORTED = 250


def begin(visitor, lab):
    visitor.start(lab.link)
    visitor.wait_until(lambda: visitor.page.evaluate(IMAGES_FETCHED) >= RATINGS)
    return visitor.rate([1, 2])


def go_on_to_the_end(visitor):
    """While no answer can be stored."""
    rated = visitor.rate(range(3, RATINGS + 1))
    visitor.rank([RATINGS + 1, RATINGS + 2])
    visitor.press("Finish")
    visitor.sees("Saving your answers")
    expect(visitor.page.locator("#connection")).to_contain_text("No connection")
    assert CODE not in visitor.page.content()
    return rated


def fetch(url):
    try:
        with urllib.request.urlopen(url, timeout=120) as reply:
            return reply.status
    except urllib.error.HTTPError as refusal:
        return refusal.code


@pytest.mark.browser
def test_the_server_is_killed(lab, visit):
    visitor = visit("keyboard")
    rated = begin(visitor, lab)
    with lab.crowd() as crowd:
        lab.kill()
        crowd.await_failures(NO_REPLY)
        with crowd.resting():
            rated |= go_on_to_the_end(visitor)
            lab.start()
        crowd.await_answers()
    assert visitor.code() == CODE
    assert crowd.failures.keys() == {NO_REPLY}
    lab.assert_stored_once(crowd, visitor, rated)


def test_one_process_of_the_server_is_killed(lab):
    def web_worker():
        return child_of(lab.server.pid, "serve", "--multiprocessing-fork")

    with lab.crowd() as crowd:
        os.kill(web_worker(), signal.SIGKILL)
        crowd.wait_until(lambda: crowd.failures)
        crowd.await_answers()

        # An orphan would keep the port, and the next server could not start.
        orphan = web_worker()
        lab.server.kill()
        eventually(lambda: not is_alive(orphan))
        lab.start()
        crowd.await_answers()
    assert crowd.failures.keys() == {NO_REPLY}
    lab.assert_stored_once(crowd)


@pytest.mark.browser
@pytest.mark.postgresql
def test_the_database_restarts_and_then_crashes(lab, visit):
    if not lab.cluster:
        missing("SQLite has no server to restart: set TEST_DATABASE_URL")
    visitor, newcomer = visit("keyboard"), visit("keyboard")
    rated = begin(visitor, lab)
    with lab.crowd() as crowd:
        lab.cluster.stop()
        try:
            crowd.await_failures(UNAVAILABLE)
            with crowd.resting():
                assert fetch(f"{lab.site}/healthz") == UNAVAILABLE
                assert newcomer.page.goto(lab.link).status == UNAVAILABLE
                newcomer.sees("Something went wrong")
                rated |= go_on_to_the_end(visitor)
                refused = lab.run("export", "ratings", "--study", SLUG, check=False)
                assert (refused.returncode, "DATABASE_URL" in refused.stderr) == (1, True)
        finally:
            lab.cluster.start()
        crowd.await_answers()

        lab.cluster.stop("immediate")
        try:
            crowd.await_failures(UNAVAILABLE)
        finally:
            lab.cluster.start()
        crowd.await_answers()
    assert visitor.code() == CODE
    expect(newcomer.page.get_by_role("button", name="I agree, continue")).to_be_visible()
    assert crowd.failures.keys() == {UNAVAILABLE}
    lab.assert_stored_once(crowd, visitor, rated)


def test_the_disk_fills(lab):
    files = set(lab.home.glob("files/*/*/*"))
    if lab.cluster:
        lab.cluster.begin_new_log_file()
    with lab.crowd() as crowd:
        with lab.disk.full():
            crowd.await_failures(UNAVAILABLE)
            with crowd.resting():
                assert fetch(lab.link) == 200
                acknowledged = set(crowd.acknowledged)
                rescued = lab.rows("answers", "--study", SLUG)
                assert acknowledged <= {(row["annotator"], int(row["position"])) for row in rescued}
                refused = lab.run("import_dataset", "plain", "--study", "second", check=False)
                assert (refused.returncode, "No space left" in refused.stderr) == (1, True)
        crowd.await_answers()
    assert crowd.failures.keys() == {UNAVAILABLE}
    assert set(lab.home.glob("files/*/*/*")) == files
    lab.assert_stored_once(crowd)


def write_many_images(folder):
    folder.mkdir()
    for number in range(IMPORTED):
        Image.new("RGB", (320, 240), (number, 0, 0)).save(folder / f"{number}.png")
    rows = "".join(f"{number}.png,picture {number}\n" for number in range(IMPORTED))
    (folder / "metadata.csv").write_text(f"file_name,prompt\n{rows}")
    return folder


def test_annotators_do_not_wait_for_an_import_or_an_analysis(lab):
    def copies():
        return len(list(lab.home.glob("files/copies/*/*")))

    before, folder = copies(), write_many_images(lab.folder / "large")
    command = [*lab.program, "import_dataset", folder, "--study", "large"]
    with (
        lab.crowd(size=4, thinking_s=0.1) as crowd,
        subprocess.Popen(command, cwd=lab.folder, env=lab.env, stdout=subprocess.PIPE) as importer,
    ):
        crowd.wait_until(lambda: copies() > before)
        importer.send_signal(signal.SIGSTOP)  # so that it lasts as long as we like
        try:
            finished = len(crowd.finished)
            crowd.wait_until(lambda: len(crowd.finished) > finished)
            job = lab.start_analysis()
        finally:
            importer.send_signal(signal.SIGCONT)
        crowd.wait_until(lambda: not is_alive(job))
        assert f"{IMPORTED} items" in importer.communicate()[0].decode()
    assert lab.last_job() == {"state": "done", "problems": []}
    assert copies() == before + IMPORTED
    assert not crowd.failures
    lab.assert_stored_once(crowd)
