"""Time and memory of reading ratings, up to two million: python -m benchmarks.reading"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from analysis.inputs import Options, load_files

SIZES = (200_000, 500_000, 2_000_000)
EACH = 20  # ratings by one annotator, so 200,000 come from 10,000 people
COLUMNS = 100


def write_long(path: Path, size: int) -> None:
    ratings = np.random.default_rng(0).integers(1, 6, size).tolist()
    with path.open("w") as out:
        out.write("annotator,sample_id,rating,generator\n")
        for row, rating in enumerate(ratings):
            stimulus = row % (size // 10)
            out.write(f"p{row // EACH},s{stimulus},{rating},model{stimulus % 6}\n")


def write_wide(path: Path, size: int) -> None:
    ratings = np.random.default_rng(0).integers(1, 6, (size // COLUMNS, COLUMNS)).tolist()
    with path.open("w") as out:
        print("sample_id", *(f"p{n}" for n in range(COLUMNS)), sep=",", file=out)
        for row, cells in enumerate(ratings):
            print(f"s{row}", *cells, sep=",", file=out)


def measure(path: Path, options: Options) -> tuple[int, float, float]:
    """In a process of its own, whose peak memory is this file's alone."""
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    data = load_files(path, options=options)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return len(data.finished_ratings), seconds, (peak - before) / 1024


def main() -> None:
    print("| Table | Ratings | CPU seconds | MB beyond the libraries |\n|---|---|---|---|")
    shapes = {"Long": (write_long, Options()), "Wide": (write_wide, Options(wide="annotators"))}
    with TemporaryDirectory() as folder:
        path = Path(folder, "ratings.csv")
        for name, (write, options) in shapes.items():
            for size in SIZES:
                write(path, size)
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    read, seconds, megabytes = pool.submit(measure, path, options).result()
                print(f"| {name} | {read:,} | {seconds:.1f} | {megabytes:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
