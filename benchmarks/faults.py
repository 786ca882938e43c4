"""Plant digitising faults in real data sets, and count how many `check` names.

Each round spoils one specimen in twenty, with one kind of fault. A fault counts as found only if the finding
names the right specimen, kind and landmarks. `--seed` plants other faults; `--no-labels` hides the classes.
"""

import argparse

import numpy as np
import pandas as pd
from datasets import load_all
from scipy.spatial.distance import cdist

from shapelearn import Specimens, centroid_sizes, procrustes_distances
from shapelearn.preparation import check

SETS = [
    *("apes", "mouse_vertebrae", "schizophrenia", "wild_bee_wings", "passiflora_leaves"),
    *("drosophila_wings", "pupfish", "mouse_outlines"),
    *("macaques", "bone_sex", "brains", "ape_skulls_3d", "mouse_skulls_3d", "carnivore_crania_3d"),
]
PLANTED = 200
SHAPE_FAULTS = {"swap", "mirrored", "stray", "duplicate", "near-duplicate", "scale"}


def exchange(specimen, pair):
    specimen[pair] = specimen[pair[::-1]]
    return "swap", pair


def swap(specimen, others, rng):
    return exchange(specimen, rng.choice(len(specimen), 2, replace=False))


def neighbour_swap(specimen, others, rng):
    first = rng.integers(len(specimen))
    distances = cdist(specimen[[first]], specimen)[0]
    distances[first] = np.inf
    return exchange(specimen, np.array([first, distances.argmin()]))


def mirror(specimen, others, rng):
    specimen[:, 0] *= -1
    return "mirrored", []


def stray(specimen, others, rng):
    """One landmark moves by half the specimen's root-mean-square radius."""
    landmark, heading = rng.integers(len(specimen)), rng.normal(size=specimen.shape[1])
    radius = centroid_sizes([specimen])[0] / len(specimen) ** 0.5
    specimen[landmark] += 0.5 * radius * heading / np.linalg.norm(heading)
    return "stray", [landmark]


def duplicate(specimen, others, rng):
    specimen[:] = 1.1 * others[rng.integers(len(others))] + 3
    return "duplicate", []


def near_duplicate(specimen, others, rng):
    """A copy, with noise of a tenth of the original's distance to its nearest neighbour."""
    original = others[rng.integers(len(others))]
    distances = procrustes_distances([original], others)[0]
    spread = 0.1 * distances[distances > 1e-3].min() * centroid_sizes([original])[0]
    specimen[:] = original + rng.normal(0, spread / original.size**0.5, original.shape)
    return "near-duplicate", []


def other_units(specimen, others, rng):
    specimen *= 10
    return "scale", []


FAULTS = {
    "Swap": swap,
    "Swap of nearest neighbours": neighbour_swap,
    "Mirror": mirror,
    "Stray": stray,
    "Duplicate": duplicate,
    "Near-duplicate": near_duplicate,
    "Ten times the size": other_units,
}


def named(X, y, label):
    """Every (row, kind, landmarks) that the check names."""
    specimens = Specimens(X, ids=list(range(len(X))), table=pd.DataFrame({"label": y}))
    findings = [finding for finding in check(specimens, label=label) if finding.kind in SHAPE_FAULTS]
    return {(int(row), finding.kind, finding.landmarks) for finding in findings for row in finding.ids}


def share_found(data, plant, label, rng):
    hits = []
    while len(hits) < PLANTED:
        X = data.X.copy()
        rows = rng.choice(len(X), max(1, len(X) // 20), replace=False)
        others = np.delete(X, rows, axis=0)
        planted = [(row, *plant(X[row], others, rng)) for row in rows]
        found = named(X, data.y, label)
        hits += [(row, kind, tuple(sorted(index + 1 for index in at))) in found for row, kind, at in planted]
    return np.mean(hits)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-labels", action="store_true")
    options = parser.parse_args()
    label = None if options.no_labels else "label"
    print("| Set | n × k × d | Untouched, yet flagged |", " | ".join(FAULTS), "|")
    print("| --- " * (3 + len(FAULTS)) + "|")
    for data in load_all(options.sets):
        rng = np.random.default_rng(options.seed)
        flagged = len({row for row, _, _ in named(data.X, data.y, label)})
        shares = [f"{share_found(data, plant, label, rng):.1%}" for plant in FAULTS.values()]
        size = " × ".join(map(str, data.X.shape))
        print(
            f"| {data.name} | {size} | {flagged} ({flagged / len(data.X):.1%}) |",
            " | ".join(shares),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
