import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from annotation.errors import InputError
from annotation.files.masks.panoptic import Extent, decode_ids, encode_ids, measure_segments

masks = arrays(
    np.uint32,
    array_shapes(min_dims=2, max_dims=2, max_side=9),
    elements=st.sampled_from([0, 1, 255, 256, 70_000, 256**3 - 1]),
)


def saved(image, file_format="PNG"):
    out = io.BytesIO()
    image.save(out, file_format)
    return out.getvalue()


def test_red_is_the_lowest_byte():
    png = saved(Image.new("RGB", (1, 1), (1, 2, 3)))
    assert decode_ids(png, "mask.png").tolist() == [[1 + 2 * 256 + 3 * 256**2]]


@pytest.mark.parametrize(("mode", "level"), [("L", 7), ("I;16", 300)])
def test_a_grey_level_is_the_id(mode, level):
    assert decode_ids(saved(Image.new(mode, (1, 1), level)), "mask.png").tolist() == [[level]]


@given(masks)
def test_ids_survive_a_png(ids):
    assert np.array_equal(decode_ids(encode_ids(ids), "mask.png"), ids)


@given(masks)
def test_extents_are_those_of_the_pixels(ids):
    expected = {}
    for segment in set(ids.ravel().tolist()) - {0}:
        rows, columns = np.nonzero(ids == segment)
        box = (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
        expected[segment] = Extent(len(rows), box)
    assert measure_segments(ids) == expected


def test_a_jpeg_or_half_a_png_is_refused():
    noise = np.random.default_rng(0).integers(0, 1000, (40, 40))
    for content in (saved(Image.new("RGB", (4, 4)), "JPEG"), encode_ids(noise)[:500]):
        with pytest.raises(InputError, match=r"mask\.png: is damaged, or is not a PNG"):
            decode_ids(content, "mask.png")
