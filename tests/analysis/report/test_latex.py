from analysis.report.blocks import TableBlock
from analysis.report.latex import escape, latex_table, with_macros
from analysis.stats.estimate import Estimate
from tests.latex import compile_latex


def written(folder, table, simulated=False):
    (folder / f"{table.name}.tex").write_text(latex_table(table, simulated), encoding="utf-8")
    return table.name


def test_names_stay_text(tmp_path):
    names = ["[ours]", "*best*", r"\input{secret}", "50% & #1 $x$", "a--b", "two\n\nlines", "}{"]
    names += ["模型", "Ελλάς", "β-VAE"]
    rows = [{"name": name, "mean": Estimate(-0.5, -1, 0.25), "p": 1e-9} for name in names]
    columns = {"name": "[System] with a long & heading", "mean": "Mean", "p": "p", "more": ""}
    table = TableBlock("a_b", "About 100% of {them}.", columns, rows)
    text, _ = compile_latex(tmp_path, [written(tmp_path, table, True)], ["booktabs"])
    for shown in ("[ours]", "*best*", r"\input{secret}", "50% & #1", "a--b", "two lines", "}{"):
        assert shown in text
    assert "MoXing" in text
    assert "β-VAE" in text
    assert "Simulated data. About 100% of {them}." in " ".join(text.split())
    assert text.count("−0.50 [−1.00, 0.25]") == len(names)
    assert r"\nonlatin{模型}" in latex_table(table, False)


def test_every_character_compiles(tmp_path):
    codes = [*range(0x500), *range(0x1E00, 0x2200, 3), 0x4E2D, 0xFEFF, 0xFFFD, 0x1F600]
    lines = (escape(f"a{chr(code)}b") for code in codes)
    (tmp_path / "all.tex").write_text(with_macros("\n".join(lines)), encoding="utf-8")
    text, log = compile_latex(tmp_path, ["all"])
    assert "aZhongb" in text
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace") + log


def test_long_and_wide_tables_fit_their_pages(tmp_path):
    cells = {f"c{n}": Estimate(1000, 900, 1100) for n in range(14)}
    columns = {"name": "Name", "words": "Prompt"} | {name: name for name in cells}
    rows = [{"name": f"row{n}x", "words": "a long prompt " * 6, **cells} for n in range(60)]
    names = [
        written(tmp_path, TableBlock("big", "Big.", columns, rows)),
        written(tmp_path, TableBlock("empty", "Empty.", columns, [])),
        written(tmp_path, TableBlock("next", "Next.", {"name": "Name"}, rows[:1])),
    ]
    text, log = compile_latex(tmp_path, names)
    assert all(row["name"] in text for row in rows)
    assert "Table 2: Next." in text
    assert "Overfull" not in log
    assert "too large" not in log
