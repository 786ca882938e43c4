"""Image files, as levels of grey."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from shapelearn._core import Array, InputError

MAX_PIXELS = 80_000_000
_FORMATS = ("PNG", "TIFF", "JPEG", "BMP")
_SIGNATURES = (b"\x89PNG", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"\xff\xd8\xff")
_SUFFIX = re.compile(r"\.(png|tiff?|jpe?g|bmp)", re.IGNORECASE)


class UnusableImageError(Exception):
    """An image that gives no outline. The message is the end of a sentence about it."""


def has_image_name(path: Path) -> bool:
    return bool(_SUFFIX.fullmatch(path.suffix)) and not path.name.startswith(".")


def is_image(path: Path, first_bytes: bytes) -> bool:
    return has_image_name(path) or first_bytes.startswith(_SIGNATURES)


def grey_levels(path: Path, most_pixels: int) -> tuple[Array, int]:
    """The upright image as (rows, columns), and the whole factor by which it was reduced to fit."""
    with _opened(path) as image:
        if _is_stack(image):
            raise UnusableImageError("is a stack of several images")
        factor = math.ceil(math.sqrt(image.width * image.height / most_pixels))
        return np.asarray(_grey(ImageOps.exif_transpose(image)).reduce(factor)), factor


def thumbnail(path: Path, side: int) -> tuple[Image.Image, tuple[int, int]]:
    """The upright image, small and in full contrast; and its true width and height."""
    if not has_image_name(path):
        raise UnusableImageError("is not an image")
    with _opened(path) as image:
        grey = _grey(ImageOps.exif_transpose(image)).convert("F")
        size = grey.size
        grey.thumbnail((side, side))
        levels = np.nan_to_num(np.asarray(grey), posinf=0, neginf=0)
        return Image.fromarray(((levels - levels.min()) / (np.ptp(levels) or 1) * 255).astype(np.uint8)), size


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        # Pillow warns of odd metadata, and of sizes that are refused here.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise _too_large(path, f"{image.width:,} × {image.height:,}")
            yield image
    except Image.DecompressionBombError:
        raise _too_large(path, "too many") from None
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:  # Pillow's ways to say so.
        raise UnusableImageError("cannot be read as a PNG, TIFF, JPEG or BMP image") from error


def _too_large(path: Path, size: str) -> InputError:
    return InputError(f"{path}: has {size} pixels; the limit is {MAX_PIXELS:,}. Scale the image down.")


def _is_stack(image: Image.Image) -> bool:
    """A smaller second page is only a thumbnail."""
    if image.format != "TIFF" or not getattr(image, "is_animated", False):
        return False
    first = image.size
    image.seek(1)
    second = image.size
    image.seek(0)
    return first == second


def _grey(image: Image.Image) -> Image.Image:
    """A cut-out on a transparent background is its opacity."""
    if image.mode[0] in "IF":
        return image.convert("F")
    if image.has_transparency_data:
        opacity = image.convert("RGBA").getchannel("A")
        if np.median(border_of(np.asarray(opacity))) == 0:
            return opacity
    return image.convert("L")


def border_of(pixels: Array) -> Array:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
