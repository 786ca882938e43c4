"""What the scripts that photograph pages share."""

import io
from pathlib import Path

from PIL import Image, ImageOps


def save_side_by_side(shots, name):
    left, right = (ImageOps.expand(Image.open(io.BytesIO(shot)), 1, "grey") for shot in shots)
    sheet = Image.new("RGB", (left.width + 20 + right.width, left.height), "white")
    sheet.paste(left)
    sheet.paste(right, (left.width + 20, 0))
    sheet.quantize(128, Image.Quantize.FASTOCTREE).save(Path(__file__).with_name(name), optimize=True)
