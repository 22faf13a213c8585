import io
import struct
import zlib

import pytest
from PIL import Image, ImageCms

from annotation.errors import InputError
from annotation.files.images import open_image, web_copy


def saved(image, file_format="PNG", **options):
    out = io.BytesIO()
    image.save(out, file_format, **options)
    return out.getvalue()


def copy_of(content, longest_side=1024):
    return Image.open(io.BytesIO(web_copy(content, "a.png", longest_side).content))


def test_a_phone_photo_is_turned_upright_shrunk_and_stripped():
    photo = Image.new("RGB", (2000, 1000), "blue")
    photo.paste("red", (0, 0, 1000, 1000))
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "A. Photographer"  # 6: its left edge is the top
    copy = copy_of(saved(photo, "JPEG", exif=exif))
    assert copy.size == (512, 1024)
    assert copy.getpixel((250, 100)) == pytest.approx((255, 0, 0), abs=6)
    assert not {"exif", "icc_profile", "xmp"} & copy.info.keys()


@pytest.mark.parametrize(
    ("content", "colour"),
    [
        (saved(Image.new("RGBA", (4, 4), (0, 0, 0, 0))), (255, 255, 255)),
        (saved(Image.new("LA", (4, 4), (0, 128))), (127, 127, 127)),
        (saved(Image.new("P", (4, 4), 0), transparency=0), (255, 255, 255)),
        (saved(Image.new("I;16", (4, 4), 32896)), (128, 128, 128)),
        (saved(Image.new("CMYK", (4, 4), (255, 0, 0, 0)), "TIFF"), (0, 255, 255)),
        (saved(Image.new("RGB", (4, 4), (9, 8, 7)), icc_profile=b"broken"), (9, 8, 7)),
    ],
    ids=["clear", "half clear", "palette", "16 bits", "cmyk", "broken profile"],
)
def test_every_mode_becomes_the_colour_that_a_viewer_shows(content, colour):
    assert open_image(content, "a.png").getpixel((1, 1)) == colour
    assert copy_of(content).size == (4, 4)


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_and_blue_swapped = (
        srgb.replace(b"rXYZ", b"#").replace(b"bXYZ", b"rXYZ").replace(b"#\0\0", b"bXYZ\0\0", 1)
    )
    content = saved(Image.new("RGB", (4, 4), "red"), icc_profile=red_and_blue_swapped)
    assert open_image(content, "a.png").getpixel((1, 1)) == pytest.approx((0, 0, 255), abs=2)


def claiming_size(side):
    png = saved(Image.new("1", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved(Image.effect_noise((64, 64), 50))[:900], "is damaged"),
        (b"", "is damaged"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "is an SVG"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (claiming_size(13_000), "150 megapixels"),
        (claiming_size(100_000), "150 megapixels"),
    ],
    ids=["cut short", "empty", "svg", "lfs", "large", "bomb"],
)
def test_what_cannot_be_shown_is_explained(content, cause):
    with pytest.raises(InputError, match=rf"a\.png: .*{cause}"):
        open_image(content, "a.png")
