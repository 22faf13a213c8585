"""Opening researchers' images as people will see them, and the copies that annotators get."""

import io
import warnings
from pathlib import Path

from PIL import Image, ImageCms, ImageOps

from annotation.errors import InputError, Problem

FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
MAX_PIXELS = 150_000_000
MAX_SIDE = 65_535
WEBP_QUALITY = 90


def open_image(content: bytes, place: str) -> Image.Image:
    """Upright, in sRGB, with transparency on white and no metadata."""
    too_large = Problem(place, f"is over the limit of {MAX_PIXELS // 10**6} megapixels. Shrink it.")
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content), formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise InputError(too_large)
            if max(image.size) > MAX_SIDE:
                raise InputError(Problem(place, f"has a side over {MAX_SIDE:,} pixels. Shrink it."))
            upright = ImageOps.exif_transpose(image)
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(Problem(place, _why_unreadable(content))) from error
    flat = _on_white(_eight_bit(upright))
    flat.info = {}
    return flat


def web_copy(image: Image.Image, longest_side: int) -> bytes:
    """Never enlarged."""
    small = image.copy()
    small.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    out = io.BytesIO()
    small.save(out, "WEBP", quality=WEBP_QUALITY, method=3)
    return out.getvalue()


def media_type(path: Path) -> str:
    """From the file's header, whatever its extension."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            # Cameras save JPEGs with a preview inside, which Pillow calls MPO.
            return "image/jpeg" if image.format == "MPO" else f"image/{image.format}".lower()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(Problem(str(path), _why_unreadable(b""))) from error


def _why_unreadable(content: bytes) -> str:
    if content.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not an image. Run `git lfs pull`."
    if b"<svg" in content[:2000]:
        return "is an SVG drawing. Turn it into PNG, for example with `draw_stimuli`."
    return f"is damaged, or is not an image. These formats work: {', '.join(FORMATS)}."


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow clips 16-bit grey to white where it should scale it."""
    if not image.mode.startswith("I"):
        return image
    return image.convert("I").point(lambda level: level / 257).convert("L")


def _on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return _in_srgb(image)
    with_alpha = image.convert("RGBA")
    white = Image.new("RGB", image.size, "white")
    white.paste(_in_srgb(with_alpha), mask=with_alpha.getchannel("A"))
    return white


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    if profile:
        try:
            source, target = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, source, target, outputMode="RGB") or image
        except ImageCms.PyCMSError:  # browsers ignore a broken profile too
            pass
    return image.convert("RGB")
