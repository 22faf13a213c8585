import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco

from annotation.files.masks.rle import check_mask, decode_mask, encode_mask, resized_mask

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
WORKED = {"size": [3, 4], "counts": "32112"}
ROWS = [[0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 1, 0]]


@pytest.mark.parametrize(
    "value", [WORKED, {"segmentation": WORKED}, [WORKED], {**WORKED, "counts": [3.0, 2, 1, 3, 3]}]
)
def test_the_worked_mask_in_every_form(value):
    assert decode_mask(value).tolist() == ROWS
    assert encode_mask(decode_mask(value)) == WORKED


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)), st.sampled_from([1, 7, 60]))
def test_agrees_with_pycocotools_both_ways(small, times):
    mask = small.repeat(times, 0).repeat(times, 1)
    theirs = coco.encode(np.asfortranarray(mask, np.uint8))
    assert encode_mask(mask) == {"size": theirs["size"], "counts": theirs["counts"].decode()}
    assert (decode_mask(theirs) == mask).all()


def test_polygons_agree_with_pycocotools_to_the_pixel():
    rng = np.random.default_rng(0)
    for _ in range(200):
        rings = [rng.uniform(-8, 48, 2 * rng.integers(3, 9)).round(rng.integers(3)) for _ in "ab"]
        rings = [ring.tolist() for ring in rings]
        theirs = coco.decode(coco.merge(coco.frPyObjects(rings, 30, 40)))
        assert (decode_mask({"size": [30, 40], "polygon": rings}) == theirs).all()


@pytest.mark.parametrize(
    "polygon",
    [
        [1, 0, 3, 0, 3, 2, 1, 2],
        [[1, 0], [3, 0], [3, 2], [1, 2]],
        [[[1, 0], [3, 0], [3, 2], [1, 2]]],
    ],
)
def test_a_list_is_united(polygon):
    corner = {"size": [3, 4], "counts": [11, 1]}
    united = decode_mask([{"size": [3, 4], "polygon": polygon}, corner])
    assert united.tolist() == [[0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]]


def test_resizing_takes_the_pixel_under_each_centre():
    assert resized_mask(np.array([[1, 0]], bool), (1, 4)).tolist() == [[1, 1, 0, 0]]
    assert resized_mask(np.array([[0, 1, 0, 0, 0, 1]], bool), (1, 2)).tolist() == [[1, 0]]


@pytest.mark.parametrize("read", [check_mask, decode_mask])
@pytest.mark.parametrize(
    ("value", "said"),
    [
        ([], "1 to 1,000"),
        ("mask", "is not a mask"),
        ({"counts": "32112"}, "needs a size"),
        ({**WORKED, "size": [3, True]}, "needs a size"),
        ({**WORKED, "size": [10**5, 10**5]}, "megapixels"),
        ({**WORKED, "size": [3, 5]}, "do not fill"),
        ({**WORKED, "counts": "=O"}, "do not fill"),
        ({**WORKED, "counts": ""}, "cut short"),
        ({**WORKED, "counts": "3211b"}, "cut short"),
        ({**WORKED, "counts": "3é"}, "not COCO's text"),
        ({**WORKED, "counts": [13, -1]}, "whole numbers"),
        ({"size": [3, 4], "polygon": [0, 0, 1, 1]}, "three or more"),
        ({"size": [3, 4], "polygon": [0, 0, 1, 1, {}, 2]}, "three or more"),
        ({"size": [3, 4], "polygon": [0, 0, 1, 1, 1e12, 2]}, "far outside"),
        ({"size": [3, 4], "polygon": [0, 0, 1, 1, None, 2]}, "not a number"),
    ],
)
def test_a_broken_mask_says_why(read, value, said):
    with pytest.raises(ValueError, match=said):
        read(value)
