"""The bundled study on a server, and someone taking it as the page does."""

import asyncio
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory

from benchmarks.launch.client import timed
from tests.installation import Installation

DEMO = Path(__file__).resolve().parents[2] / "fixtures" / "demo"


@contextmanager
def open_demo(per_list):
    """On PostgreSQL when TEST_DATABASE_URL is set."""
    with TemporaryDirectory() as folder:
        installation = Installation(folder)
        try:
            flags = ["--study", "demo", "--annotators-per-list", per_list, "--open"]
            installation.run("import_dataset", DEMO, *flags)
            yield installation
        finally:
            installation.remove()


async def arrive(connection):
    ids = {"PROLIFIC_PID": token_hex(12), "SESSION_ID": token_hex(12)}
    body = {"consent": True, "params": ids, "resume_key": token_hex(16)}
    return await connection.call("POST", "/api/v1/studies/demo/sessions", body)


async def answer_all(connection, session, waits, think_s=0):
    for trial in session["trials"]:
        order = list(range(len(trial["options"])))
        answer = {"order": order} if order else {"value": 1 + trial["position"] % 2}
        answer |= {"rt_ms": 3000, "first_choice_ms": 2500, "changes": 0, "hidden_ms": 0}
        path = f"/api/v1/session/answers/{trial['position']}"
        if think_s:
            await asyncio.sleep(think_s)
        await timed(waits, connection.call("PUT", path, answer, session["token"]))
    await connection.call("POST", "/api/v1/session/complete", {}, session["token"])
