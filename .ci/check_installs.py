"""Install studyapp as users do, without the extras, and run it far from the checkout."""

import json
import re
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from tests.installation import Installation
from tests.visitors import Visitor

ROOT = Path(__file__).resolve().parents[1]


def pip(python: Path | str, *arguments: Path | str) -> None:
    subprocess.run([python, "-m", "pip", "-qq", *arguments], check=True, cwd="/")


def fetch(url: str) -> bytes:
    with urlopen(url) as reply:
        return reply.read()


def use(program: Path, folder: Path) -> None:
    lab = Installation(folder, [program])
    lab.env.pop("PYTHONPATH", None)  # only this script may see the checkout
    (folder / "analysis.py").write_text("raise SystemExit('a script of the user’s was imported')")
    with lab.serve(command="demo") as site:
        assets = re.findall(r'"(/static/[^"]+)"', fetch(f"{site}/s/demo/").decode())
        assert assets
        assert all(fetch(site + asset) for asset in assets)
        assert b"password" in fetch(f"{site}/login/")
        assert fetch(site + Visitor("demo", site).arrive().trials[0]["images"][0])
    assert f"{site}/s/demo/" in lab.log.read_text()
    lab.run("analyze", "--no-figures")
    results = folder / "results" / "demo-simulated"
    pairs = json.loads((results / "results.json").read_text())["pairs"]
    assert {"sensitivity", "invariance"} <= {pair["family_human"] for pair in pairs.values()}
    assert "simulated" in (results / "report.html").read_text().lower()


def main(scratch: Path) -> None:
    venv.create(scratch / "venv", with_pip=True)
    python = scratch / "venv" / "bin" / "python"
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", scratch, ROOT)
    sources = {"wheel": next(scratch.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}
    for name, source in sources.items():
        pip(python, "install", "--no-compile", "--constraint", ROOT / "requirements.txt", source)
        (packages,) = scratch.glob("venv/lib/*/site-packages")
        assert not any((packages / top).exists() for top in ("templates", "static", "fixtures"))
        use(python.with_name("studyapp"), scratch / name)
        pip(python, "uninstall", "--yes", "studyapp")
        print(f"studyapp from {name}: demo and analyze work")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
