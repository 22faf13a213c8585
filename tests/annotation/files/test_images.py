import io
import struct
import zlib

import pytest
from PIL import Image, ImageCms, PngImagePlugin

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


def with_chunk(image, kind, content):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(kind, content)
    return saved(image, pnginfo=chunks)


def grey(level, mode="L"):
    return Image.new(mode, (4, 4), level)


def long_text():
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", " " * 2**21, zip=True)
    return chunks


SHOWN = {
    # 55/255 of full light is sRGB's level 128.
    "linear gamma": (with_chunk(grey(55), b"gAMA", struct.pack(">I", 100_000)), 128),
    "usual gamma": (with_chunk(grey(55), b"gAMA", struct.pack(">I", 45_455)), 55),
    "floats": (saved(grey(0.5, "F"), "TIFF"), 128),
    "big-endian": (saved(grey(32896, "I;16B"), "TIFF"), 128),
    "clear 16 bits": (saved(grey(32896, "I;16"), transparency=32896), 255),
    "broken exif": (saved(grey(9), exif=b"Exif\0\0nonsense"), 9),
    "long xmp": (saved(grey(9), pnginfo=long_text()), 9),
    "no end mark": (saved(grey(9), "JPEG")[:-2], 9),
    "avif": (saved(grey((90,) * 3, "RGB"), "AVIF"), 90),
}


@pytest.mark.parametrize("kind", SHOWN)
def test_a_sound_image_is_shown_as_it_looks_without_a_word(kind):
    (content, level), cautions = SHOWN[kind], []
    assert open_image(content, "a", cautions).getpixel((1, 1)) == pytest.approx([level] * 3, abs=1)
    assert cautions == []


CAUTIONS = {
    "has 2 frames": saved(grey(0), "GIF", save_all=True, append_images=[grey(200)]),
    "has 2 pages": saved(grey(0), "TIFF", save_all=True, append_images=[grey(200)]),
    "is nearly black": saved(grey(4095, "I;16"), "TIFF"),
    "has levels from 300": saved(grey(300, "F"), "TIFF"),
    "is in Lab": saved(grey((137, 128, 128), "LAB"), "TIFF"),
    "is HDR": with_chunk(grey(9), b"cICP", bytes([9, 16, 0, 1])),
}


@pytest.mark.parametrize("words", CAUTIONS)
def test_an_image_that_may_look_otherwise_gets_a_caution(words):
    (caution,) = web_copy(CAUTIONS[words], "a", 8).cautions
    assert caution.startswith(words)


def test_a_photo_is_turned_whatever_else_is_wrong_with_its_exif():
    tags = struct.pack("<HHHIHHHHI4sI", 2, 0x0112, 3, 1, 6, 0, 0x011A, 2, 4, b"300\0", 0)
    photo = saved(Image.new("RGB", (8, 4)), "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0" + tags)
    assert open_image(photo, "a").size == (4, 8)


def test_a_jpeg_that_lacks_pixels_is_refused():
    with pytest.raises(InputError, match="its end is missing"):
        open_image(saved(Image.effect_noise((64, 64), 50), "JPEG")[:-300], "a")


def test_heic_opens_upright():
    pillow_heif = pytest.importorskip("pillow_heif")
    exif, out = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    pillow_heif.encode("RGB", (64, 32), bytes([90]) * 64 * 32 * 3, out, exif=exif.tobytes())
    cautions = []
    image = open_image(out.getvalue(), "a.heic", cautions)
    assert (image.size, cautions) == ((32, 64), [])
    assert image.getpixel((1, 1)) == pytest.approx((90, 90, 90), abs=2)


def test_a_lack_of_memory_names_the_image(monkeypatch):
    def refuse(*_):
        raise MemoryError

    content = saved(grey(9))
    monkeypatch.setattr(Image.core, "new", refuse)
    with pytest.raises(InputError, match=r"a\.png: needs more memory"):
        open_image(content, "a.png")
