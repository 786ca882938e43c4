"""Closed outlines for the tests."""

import numpy as np
from PIL import Image, ImageDraw


def as_points(z):
    return np.stack([z.real, z.imag], axis=-1)


def blobs(count, points=48, *, seed=0, noise=0.04, lobes=0, start=0.0):
    """Smooth, lopsided, anticlockwise outlines. `start` is in radians; the seed fixes the curves."""
    rng = np.random.default_rng(seed)
    t = start + 2 * np.pi * np.arange(points) / points
    orders = np.arange(2, 6)[:, None]
    ripples = (rng.normal(0, noise, (count, 4)) + 1j * rng.normal(0, noise, (count, 4))) @ np.exp(
        1j * orders * t
    )
    radii = 1 + 0.2 * np.cos(2 * t) + 0.15 * np.sin(3 * t + 1) + ripples.real + 0.1 * np.cos(lobes * t)
    return as_points(radii * np.exp(1j * t))


def scrambled(outlines, seed=1):
    """Each outline from a random point, in a random direction and pose."""
    rng = np.random.default_rng(seed)
    result = []
    for outline in outlines:
        z = np.roll(outline @ [1, 1j], rng.integers(len(outline)))[:: rng.choice([1, -1])]
        result.append(as_points(z * np.exp(2j * np.pi * rng.random()) + rng.normal(0, 5) * (1 + 2j)))
    return np.array(result) if isinstance(outlines, np.ndarray) else result


def two_kinds(per_class=15, points=48, seed=0):
    """Outlines with six or seven shallow lobes, scrambled, and their labels."""
    X = np.concatenate(
        [blobs(per_class, points, seed=seed + lobes, noise=0.02, lobes=lobes) for lobes in (6, 7)]
    )
    return scrambled(X, seed), np.repeat(["six", "seven"], per_class)


def silhouette(points, ink=0, paper=255):
    image = Image.new("L", (220, 200), paper)
    ImageDraw.Draw(image).polygon([tuple(point) for point in np.rint(points)], fill=ink)
    return image
