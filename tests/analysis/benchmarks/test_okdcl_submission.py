import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from django.core.management import CommandError

from analysis.benchmarks.okdcl.submission import read_submission
from annotation.errors import InputError
from tests.okdcl_files import ABOUT, IDS, members, npy, zipped
from tests.studies import command

VALID = members()


def zeros(*shape, dtype="f2", holding=0):
    array = np.zeros(shape, dtype)
    array.flat[101:102] = holding
    return array


def without(name):
    return {key: content for key, content in VALID.items() if key != name}


def problems(content):
    with pytest.raises(InputError) as raised:
        read_submission(io.BytesIO(content), "s.zip")
    return [str(problem) for problem in raised.value.problems]


BROKEN = {
    "in the folder 'mine/'": {f"mine/{name}": content for name, content in VALID.items()},
    "extra files or folders: 'weights.pt'": VALID | {"weights.pt": b""},
    "extra files or folders: '__MACOSX/._cams.npy'": VALID | {"__MACOSX/._cams.npy": b""},
    **{f"is missing {name}": without(name) for name in VALID},
    "holds cams.npy more than once": [*VALID.items(), ("cams.npy", VALID["cams.npy"])],
    "is not valid JSON": VALID | {"metadata.json": b"{team"},
    "must be one JSON object": members(about=[]),
    'needs "format_version"': members(about=ABOUT | {"format_version": 1.0}),
    'needs "team_name"': members(about=ABOUT | {"team_name": " "}),
    'needs "method_name"': members(about=ABOUT | {"method_name": None}),
    "is missing 1 id: 'test_000001'": members(ids=IDS[1:]),
    "1 duplicated id: 'test_000002'": members(ids=[*IDS, IDS[1]]),
    "1 unknown id: 'test_000301'": members(ids=[*IDS, "test_000301"]),
    "scores.npy: has 1 dimension": members(scores=zeros(300)),
    "scores.npy: needs one row for each": members(scores=zeros(299, 100)),
    "scores.npy: needs all 100 outputs": members(scores=zeros(300, 99)),
    "scores.npy: has the dtype float64": members(scores=zeros(300, 100, dtype="f8")),
    "scores.npy: holds 1 NaN, first at [1, 1]": members(scores=zeros(300, 100, holding=np.nan)),
    "scores.npy: holds 1 Inf": members(scores=zeros(300, 100, holding=-np.inf)),
    "cams.npy: has 3 dimensions": members(cams=zeros(300, 7, 7)),
    "cams.npy: needs one row for each": members(cams=zeros(301, 100, 1, 1)),
    "cams.npy: needs all 100 outputs": members(cams=zeros(300, 99, 1, 1)),
    "has maps of 33 by 1": members(cams=zeros(300, 100, 33, 1)),
    "has maps of 1 by 0": members(cams=zeros(300, 100, 1, 0)),
    "cams.npy: has the dtype int16": members(cams=zeros(300, 100, 1, 1, dtype="i2")),
    "cams.npy: holds 1 NaN": members(cams=zeros(300, 100, 1, 1, holding=np.nan)),
    "cams.npy: holds 1 Inf": members(cams=zeros(300, 100, 1, 1, holding=np.inf)),
    "is not a .npy array": VALID | {"cams.npy": b"0,1\n"},
    "scores.npy: is not a .npy": VALID
    | {"scores.npy": VALID["scores.npy"].replace(b"'<f2'", b"(   )")},
    "is cut short or padded": VALID | {"cams.npy": VALID["cams.npy"][:-2]},
}


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("said", BROKEN)
def test_each_broken_rule_gets_its_own_message_and_no_other(said):
    (problem,) = problems(zipped(BROKEN[said]))
    assert said in problem


def test_every_broken_rule_is_reported_at_once():
    broken = members([*IDS[1:], "x"], {}, zeros(300, 99, dtype="f8", holding=np.nan), zeros(3))
    found = problems(zipped({f"top/{name}": content for name, content in broken.items()}))
    assert len(set(found)) == 1 + 3 + 2 + 3 + 1


def test_a_file_that_is_no_whole_plain_zip_is_refused():
    stored = zipped(VALID, zipfile.ZIP_STORED)
    assert "is not a zip" in problems(stored[:-40])[0]
    assert "cams.npy: is damaged" in problems(stored[:-1000] + b"\1" + stored[-999:])[0]
    assert "unusual way" in problems(zipped(VALID, zipfile.ZIP_BZIP2))[0]


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "..\\x", "C:x"])
def test_an_escaping_path_is_refused_before_anything_is_unpacked(name, monkeypatch):
    content = zipped(VALID | {name: b""})
    monkeypatch.delattr(zipfile.ZipFile, "open")
    (problem,) = problems(content)
    assert "lead outside" in problem


def test_one_byte_over_128_mib_is_refused_before_anything_is_unpacked(monkeypatch):
    others = without("cams.npy")
    size = 128 * 2**20 + 1 - sum(map(len, others.values()))
    content = zipped(others | {"cams.npy": bytes(size)})
    monkeypatch.delattr(zipfile.ZipFile, "open")
    (problem,) = problems(content)
    assert "134,217,729 bytes, over the limit of 128 MiB" in problem


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("save", [pickle.dumps, lambda thing: npy(np.array([thing]))])
def test_a_pickle_is_never_run(tmp_path, save):
    content = save(LeavesAMark(tmp_path / "ran"))
    (problem,) = problems(zipped(VALID | {"scores.npy": content}))
    assert "is a pickle" in problem
    (tmp_path / "scores.npy").write_bytes(content)
    with pytest.raises(CommandError, match="is a pickle"):
        pack(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_any_order_of_bytes_and_axes_reads_the_same():
    cams = np.random.default_rng(0).random((300, 100, 3, 4), np.float32)
    contents = members(cams=np.asfortranarray(cams.astype(">f4")))
    contents["sample_ids.txt"] = "\r\n".join([*IDS, ""]).encode("utf-8-sig")
    submission = read_submission(io.BytesIO(zipped(contents)), "s.zip")
    assert (submission.cams == cams).all()
    assert list(submission.sample_ids) == IDS


def pack(folder):
    arrays = ["--scores", folder / "scores.npy", "--cams", folder / "cams.npy"]
    names = ["--team", "Équipe", "--method", "M", "--out", folder / "s.zip"]
    command("benchmark", "okdcl", "pack", *arrays, *names)


def test_pack_writes_a_valid_submission_or_nothing(tmp_path):
    scores = np.random.default_rng(0).random((300, 100))
    np.save(tmp_path / "scores.npy", scores)
    np.save(tmp_path / "cams.npy", zeros(300, 100, 2, 2, holding=np.nan))
    with pytest.raises(CommandError, match="NaN"):
        pack(tmp_path)
    assert not (tmp_path / "s.zip").exists()

    np.save(tmp_path / "cams.npy", zeros(300, 100, 2, 2))
    pack(tmp_path)
    with np.load(tmp_path / "s.zip") as archive:
        assert (archive["scores"] == scores.astype(np.float32)).all()
        assert archive["cams"].dtype == np.float16
        assert archive["sample_ids.txt"].decode().split() == IDS
    assert "is valid: 300" in command("benchmark", "okdcl", "validate", tmp_path / "s.zip")[0]
