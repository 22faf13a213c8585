"""Run with `-m real_models`. It downloads 1.3 GB."""

import shutil

import pytest

from tests.conftest import ROOT
from tests.direct_scores import direct_chances_of_yes, direct_cosines, pairs_in, scored

pytestmark = pytest.mark.real_models

SIGLIP, SMOLVLM = "google/siglip-base-patch16-224", "HuggingFaceTB/SmolVLM-256M-Instruct"
YES = ["Yes", "ĠYes"]  # without and with a space before it


@pytest.fixture(params=["avt", "demo"])
def folder(request):
    if request.param == "demo":
        return ROOT / "fixtures/demo"
    return request.getfixturevalue("public_data") / "avt"


def assert_equal(scores, expected):
    assert scores == pytest.approx(expected, abs=1e-4)
    print(
        f"{len(scores)} scores, off by at most", max(abs(scores[k] - expected[k]) for k in scores)
    )


def test_siglip(folder, tmp_path):
    scores = scored("siglip", folder, tmp_path / "siglip.csv")
    cosines = direct_cosines(SIGLIP, pairs_in(folder), "max_length")
    assert_equal(scores, {key: 2.5 * max(cosine, 0) for key, cosine in cosines.items()})


def test_smolvlm_on_whole_images(folder, tmp_path):
    flags = ("--model", SMOLVLM, "--image-option", "do_image_splitting=false")
    scores = scored("vqascore", folder, tmp_path / "vqascore.csv", *flags)
    expected = direct_chances_of_yes(SMOLVLM, pairs_in(folder), YES, do_image_splitting=False)
    assert_equal(scores, expected)


def test_smolvlm_on_tiles(public_data, tmp_path):
    """Its default, at 13 to 17 times the work: so two images, with different numbers of tiles."""
    shutil.copy(public_data / "avt/images/stable_diffusion_p14.png", tmp_path / "zebra.png")
    shutil.copy(ROOT / "fixtures/demo/data/images/lemon.png", tmp_path)
    (tmp_path / "metadata.csv").write_text(
        "sample_id,file_name,prompt\na,zebra.png,a zebra\nb,lemon.png,a slice of lemon\n"
    )
    scores = scored("vqascore", tmp_path, tmp_path / "out/vqascore.csv", "--model", SMOLVLM)
    assert_equal(scores, direct_chances_of_yes(SMOLVLM, pairs_in(tmp_path), YES))
