"""Loading a stored design, beside parsing the files that it was made from.

python -m benchmarks.design
"""

import json
import time
from collections.abc import Callable

from annotation.design.stored import dump_design, load_design
from annotation.files.fileset import FileSet
from annotation.importers.read import read_dataset

STIMULI, SYSTEMS = 9600, 8


def least_cpu_s(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def main() -> None:
    rows = [
        {
            "file_name": f"images/{number}.png",
            "prompt": f"a scene in several words, number {number // SYSTEMS}",
            "system": f"system-{number % SYSTEMS}",
            "tags": ["colour", "count"],
            "hypothetical_score": 3,
            "pair_ids": [f"P-{number // 2}"],
            "pair_roles": ["test" if number % 2 else "reference"],
        }
        for number in range(STIMULI)
    ]
    contents = {str(row["file_name"]): b"" for row in rows}
    contents["metadata.jsonl"] = "\n".join(map(json.dumps, rows)).encode()
    files = FileSet("set", {}).with_contents(contents)
    document = dump_design(read_dataset(files))
    print(f"{STIMULI:,} stimuli in {STIMULI // 2:,} pairs; {len(document) / 1e6:.1f} MB stored")
    print(f"parsing the files   {least_cpu_s(lambda: read_dataset(files)):.2f} s")
    print(f"loading the design  {least_cpu_s(lambda: load_design(document, files, '')):.2f} s")


if __name__ == "__main__":
    main()
