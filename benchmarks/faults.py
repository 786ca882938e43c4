"""Plant digitising faults in real data sets, and count how many `check` names; or time it.

python benchmarks/faults.py [--new] [--no-labels] [--seed N] [SET ...]
python benchmarks/faults.py --speed

Each round spoils one specimen in ten, with faults of all kinds in turn. With --new, held-out specimens are
spoilt and judged against a reference of the others, as in `predict`. A fault counts as found only if the
finding names the right specimen, kind and landmarks.
"""

import argparse
import itertools
import time
import tracemalloc
from collections import defaultdict

import numpy as np
import pandas as pd
from datasets import load_all
from scipy.spatial.distance import cdist
from sklearn.model_selection import GroupKFold

from shapelearn import Specimens, centroid_sizes, procrustes_distances
from shapelearn.preparation import Reference, check

SETS = [
    *("apes", "mouse_vertebrae", "schizophrenia", "wild_bee_wings", "passiflora_leaves"),
    *("drosophila_wings", "pupfish", "mouse_outlines"),
    *("macaques", "bone_sex", "brains", "ape_skulls_3d", "mouse_skulls_3d", "carnivore_crania_3d"),
]
PLANTED = 100  # Of each kind in each set, at least.
SHAPE_FAULTS = {"swap", "mirrored", "stray", "outlier", "duplicate", "near-duplicate", "scale"}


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


def shuffle(specimen, others, rng):
    rng.shuffle(specimen)
    return "outlier", []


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


DIGITISING = {
    "Swap": swap,
    "Neighbour swap": neighbour_swap,
    "Mirror": mirror,
    "Stray": stray,
    "Shuffle": shuffle,
}
FAULTS = DIGITISING | {"Duplicate": duplicate, "Near-duplicate": near_duplicate, "Size × 10": other_units}


def named(X, y=None, reference=None):
    """Every (row, kind, landmarks from 0) that the check names."""
    specimens = Specimens(X, ids=range(len(X)), table=pd.DataFrame({"label": y}, index=range(len(X))))
    return {
        (int(row), finding.kind, frozenset(number - 1 for number in finding.landmarks))
        for finding in check(specimens, label=None if y is None else "label", reference=reference)
        if finding.kind in SHAPE_FAULTS
        for row in finding.ids
    }


def spoil(X, rows, names, hits, rng, **options):
    """Plant the named faults in these rows of a copy, and note which are found."""
    X, others = X.copy(), np.delete(X, rows, axis=0)
    planted = [
        (name, row, *FAULTS[name](X[row], others, rng)) for row, name in zip(rows, names, strict=False)
    ]
    found = named(X, **options)
    for name, row, kind, landmarks in planted:
        hits[name].append((row, kind, frozenset(landmarks)) in found)


def among_themselves(data, y, rng):
    """How many untouched specimens are flagged, and the hits for each fault."""
    hits, names, count = defaultdict(list), itertools.cycle(FAULTS), len(data.X)
    while min(len(hits[name]) for name in FAULTS) < PLANTED:
        spoil(data.X, rng.choice(count, round(count / 10), replace=False), names, hits, rng, y=y)
    return len({row for row, _, _ in named(data.X, y)}), hits


def as_new_specimens(data, y, rng):
    hits, flagged = defaultdict(list), 0
    groups = np.arange(len(data.X)) if data.groups is None else data.groups
    for train, test in GroupKFold(5, shuffle=True, random_state=0).split(data.X, groups=groups):
        reference = Reference(data.X[train], None if y is None else y[train])
        flagged += len({row for row, _, _ in named(data.X[test], reference=reference)})
        X = data.X[test].repeat(1 + 5 * PLANTED // len(data.X), axis=0)
        for name in DIGITISING:
            spoil(X, range(len(X)), itertools.repeat(name), hits, rng, reference=reference)
    return flagged, hits


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_shares(options):
    trial, names = (as_new_specimens, DIGITISING) if options.new else (among_themselves, FAULTS)
    print_row("Set", "n × k × d", "Clean, yet flagged", *names)
    print_row("---", *["---:"] * (2 + len(names)))
    rows = []
    for data in load_all(options.sets):
        flagged, hits = trial(
            data, None if options.no_labels else data.y, np.random.default_rng(options.seed)
        )
        rows.append(100 * np.array([flagged / len(data.X), *(np.mean(hits[name]) for name in names)]))
        size = " × ".join(map(str, data.X.shape))
        print_row(data.name, size, f"{rows[-1][0]:.1f}", *(f"{share:.0f}" for share in rows[-1][1:]))
    print_row("**Mean**", "", *(f"**{share:.1f}**" for share in np.mean(rows, axis=0)))


def cpu_seconds(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def print_costs():
    print_row("n × k × d", "`check`, s", "Peak, MB", "New specimen: `check`, µs", "`find`, µs")
    print_row("---", *["---:"] * 4)
    rng = np.random.default_rng(0)
    check(Specimens(rng.normal(size=(20, 5, 3))))  # Loads the compiled code.
    for count, *shape in [(10_000, 15, 2), (10_000, 30, 3), (100_000, 30, 3), (300, 2000, 3)]:
        fresh = min(count, 10_000)
        X = rng.normal(size=shape) + rng.normal(0, 0.03, (count + fresh, *shape))
        own, new, reference = Specimens(X[:count]), Specimens(X[count:]), Reference(X[:count])
        seconds = cpu_seconds(check, own)
        tracemalloc.start()
        check(own)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        check(new[:1], reference=reference)  # A reference learns on first use.
        reference.find(X[:1])
        streamed = cpu_seconds(check, new, reference=reference), cpu_seconds(reference.find, new.coordinates)
        size = " × ".join(f"{length:,}" for length in (count, *shape))
        print_row(size, f"{seconds:.1f}", f"{peak / 1e6:.0f}", *(f"{1e6 * t / fresh:,.0f}" for t in streamed))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--seed", type=int, default=0)
    for flag in ("--new", "--no-labels", "--speed"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    if options.speed:
        print_costs()
    else:
        print_shares(options)


if __name__ == "__main__":
    main()
