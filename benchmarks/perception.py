"""PerceptionBench's throughput and peak memory: python -m benchmarks.perception [--items N]

The file is generated, and deleted afterwards. The server is the tests' stand-in, in this process.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.endpoint_stand_in import endpoint_serving, says
from tests.installation import MANAGE
from tests.perception_files import data_url, knowing_even_ones, question, write_questions

REPLY_S, CONCURRENCY = 0.2, 16
MEAN_IMAGE_BYTES = 200_000  # with two images on average, 3,000 questions make 1.6 GB
IMAGE_COUNTS = [1] * 14 + [2, 2, 3, 4, 7, 8]


def generated(index: int, mean_bytes: int) -> dict[str, object]:
    """Sizes are log-normal, so that a few questions are many times the mean."""
    chance = random.Random(index)
    count = IMAGE_COUNTS[index % len(IMAGE_COUNTS)]
    sizes = [int(mean_bytes * chance.lognormvariate(-0.5, 1)) + 1 for _ in range(count)]
    return question(index, image=[data_url(chance.randbytes(size)) for size in sizes])


def measure(items: int, mean_bytes: int) -> str:
    arrivals = []

    def respond(call):
        arrivals.append(call.at)
        return says(knowing_even_ones(call), after_s=REPLY_S)

    with tempfile.TemporaryDirectory() as name, endpoint_serving(respond, remember=False) as server:
        path = Path(name, "PerceptionBench.jsonl")
        write_questions(path, (generated(index, mean_bytes) for index in range(items)))
        settings = {"MODEL": "m", "DATASET": path.name, "CONCURRENCY": str(CONCURRENCY)}
        settings |= {"JUDGE_BASE_URL": server.url, "JUDGE_API_KEY": ""}
        started = os.times().elapsed
        run = subprocess.Popen(
            [sys.executable, MANAGE, "benchmark", "perception"],
            cwd=name,
            env=os.environ | server.env | settings,
            stdout=subprocess.DEVNULL,
        )
        _, _, usage = os.wait4(run.pid, 0)
        whole = os.times().elapsed - started
        scores = json.loads(Path(name, "results/PerceptionBench_m_scores.json").read_text())
        assert (len(arrivals), scores["overall"]) == (2 * items, (items + 1) // 2 / items)
        size = path.stat().st_size
    ideal = 2 * items * REPLY_S / CONCURRENCY  # a question is a call to the model, then the judge
    calling = max(arrivals) + REPLY_S - min(arrivals)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (
        f"| {size / 1e6:,.0f} MB | {ideal:.1f} s | {calling:.1f} s ({ideal / calling:.1%}) "
        f"| {whole:.1f} s ({ideal / whole:.1%}) | {usage.ru_utime + usage.ru_stime:.1f} s "
        f"| {peak / 1e6:.0f} MB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=3000)
    items = parser.parse_args().items
    print("| File | Ideal | First call to last reply | Whole command | CPU | Peak memory |")
    print("|---|---|---|---|---|---|")
    for mean_bytes in (1000, MEAN_IMAGE_BYTES):
        print(measure(items, mean_bytes), flush=True)


if __name__ == "__main__":
    main()
