"""A light copy of matplotlib's font, made once a run.

Every PDF embeds a subset of its font, and cutting that out of the whole of DejaVu Sans takes longer
than drawing the figure. Characters that the copy lacks still come from the whole font.
"""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

import matplotlib
from fontTools import subset  # type: ignore[import-untyped]
from matplotlib.font_manager import FontEntry, fontManager

WHOLE, LIGHT = "DejaVu Sans", "studyapp figures"
FILES = {400: "DejaVuSans.ttf", 700: "DejaVuSans-Bold.ttf"}
CHARACTERS = "".join(map(chr, [*range(0x20, 0x7F), *range(0xA0, 0x100)])) + "αεκρτ–—‘’“”†…→−≈≤≥"
UNUSED_TABLES = ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]


@cache
def font_families() -> list[str]:
    folder = Path(tempfile.mkdtemp(prefix="studyapp-fonts-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for weight, name in FILES.items():
        options = subset.Options(glyph_names=True, notdef_outline=True, legacy_kern=True)
        options.drop_tables += UNUSED_TABLES
        options.name_IDs = ["*"]
        with subset.load_font(Path(matplotlib.get_data_path(), "fonts/ttf", name), options) as font:
            subsetter = subset.Subsetter(options)
            subsetter.populate(text=CHARACTERS)
            subsetter.subset(font)
            font.save(folder / name)
        entry = FontEntry(fname=str(folder / name), name=LIGHT, weight=weight, size="scalable")
        fontManager.ttflist.append(entry)
    return [LIGHT, WHOLE]
