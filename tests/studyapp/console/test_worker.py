"""Real processes of the real server, really killed."""

import os
import re
import signal
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

import pytest

from tests.processes import child_of, eventually, is_alive
from tests.researchers import PASSWORD
from tests.studies import write_folder

SET_UP = f"""
from django.contrib.auth.models import User
from django.core.management import call_command
call_command("import_dataset", "images", "--study", "pilot")
call_command("simulate", "--annotators", "4")
User.objects.create_superuser("ada", "", {PASSWORD!r})
"""

pytestmark = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs Linux's /proc")


def test_killing_the_job_the_worker_and_the_server(installation):
    write_folder(installation.folder / "images")
    installation.run("shell", "-c", SET_UP)
    browser = build_opener(HTTPCookieProcessor())
    with installation.serve() as site:

        def read(path="/studies/pilot/results/", data=None):
            with browser.open(site + path, data) as reply:
                return reply.read().decode()

        def submit(page, action, **fields):
            token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1]
            return read(action, urlencode({**fields, "csrfmiddlewaretoken": token}).encode())

        def analyse(worker):
            assert "Running the analysis" in submit(read(), "/studies/pilot/results/analyse/")
            return child_of(worker, "--job")

        submit(read("/login/"), "/login/", username="ada", password=PASSWORD)
        server = child_of(os.getpid(), site.rpartition(":")[2])
        worker = child_of(server, "--attached")

        os.kill(analyse(worker), signal.SIGKILL)
        eventually(lambda: "was stopped from outside" in read())
        assert os.getpriority(os.PRIO_PROCESS, worker) == min(19, os.nice(0) + 10)
        assert "pandas" not in Path(f"/proc/{worker}/maps").read_text()

        job = analyse(worker)
        os.kill(worker, signal.SIGKILL)
        eventually(lambda: not is_alive(job))
        assert "was cut off" in read()

        worker = child_of(server, "--attached")
        job = analyse(worker)
        os.kill(server, signal.SIGKILL)
        eventually(lambda: not is_alive(worker) and not is_alive(job))
    assert "Traceback" not in installation.log.read_text()
