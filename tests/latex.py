"""Compiling the report's LaTeX as an author would."""

import os
import shutil
import subprocess

import pytest


def compile_latex(folder, names, packages=("booktabs", "graphicx")):
    """The text of a two-column paper that inputs these files, and pdfLaTeX's log."""
    if not shutil.which("pdflatex") and not os.environ.get("CI"):
        pytest.skip("pdflatex is not installed")
    body = "".join(f"\\input{{{name}}}\\clearpage\n" for name in names)
    (folder / "paper.tex").write_text(
        f"\\documentclass[twocolumn]{{article}}\\usepackage{{{','.join(packages)}}}\n"
        f"\\begin{{document}}\n{body}\\end{{document}}\n"
    )
    command = [
        "pdflatex",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-no-shell-escape",
        "paper",
    ]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    text = subprocess.check_output(
        ["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, text=True
    )
    return text, run.stdout
