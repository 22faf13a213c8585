"""What importing 1024 px images costs beside bare Pillow: python -m benchmarks.importing [COUNT]"""

import io
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from annotation.files.images import WEBP_METHOD, WEBP_QUALITY

PILLOWS_METHOD = 4


def write_images(folder: Path, count: int) -> None:
    """Smooth shapes under fine grain, which pack about as photographs do."""
    random, rows = np.random.default_rng(0), ["file_name,prompt"]
    for number in range(count):
        coarse = Image.fromarray(random.integers(0, 256, (24, 24, 3), dtype=np.uint8))
        grain = random.normal(0, 3, (1024, 1024, 1))
        pixels = (np.array(coarse.resize((1024, 1024))) + grain).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{number}.png", compress_level=1)
        rows.append(f"{number}.png,prompt {number}")
    (folder / "metadata.csv").write_text("\n".join(rows))


def bare(folder: Path, method: int) -> None:
    for path in folder.glob("*.png"):
        Image.open(path).convert("RGB").save(
            io.BytesIO(), "WEBP", quality=WEBP_QUALITY, method=method
        )


def timed(work: Callable[[], object]) -> tuple[float, float]:
    cpu, wall = time.process_time(), time.perf_counter()
    work()
    return time.process_time() - cpu, time.perf_counter() - wall


def main(count: int = 100) -> None:
    with TemporaryDirectory() as scratch:
        os.environ.update(STUDYAPP_HOME=scratch, DJANGO_SETTINGS_MODULE="studyapp.settings")
        os.environ.pop("DATABASE_URL", None)
        import django
        from django.core.management import call_command

        django.setup()
        folders = {"warm-up": 2, "measured": count}
        for name, size in folders.items():
            Path(scratch, name).mkdir()
            write_images(Path(scratch, name), size)

        def imported(name: str) -> None:
            quiet = {"stdout": io.StringIO(), "stderr": io.StringIO()}
            call_command("import_dataset", str(Path(scratch, name)), study=name, **quiet)

        imported("warm-up")  # which also makes the database
        folder = Path(scratch, "measured")
        ways = {
            "`import_dataset`": lambda: imported("measured"),
            f"Pillow at our effort, {WEBP_METHOD}": lambda: bare(folder, WEBP_METHOD),
            f"Pillow at its default effort, {PILLOWS_METHOD}": lambda: bare(folder, PILLOWS_METHOD),
        }
        print("| | CPU ms an image | Cores busy |\n|---|---|---|")
        for name, work in ways.items():
            cpu, wall = timed(work)
            print(f"| {name} | {1000 * cpu / count:.0f} | {cpu / wall:.1f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
