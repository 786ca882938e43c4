"""Closed outlines: error beside elliptic Fourier analysis, stability, speed and memory.

python benchmarks/outlines.py [accuracy] [speed] [images] [many] [--sets SET ...] [--repeats N]
"""

import argparse
import json
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import SHARED
from scale import measured
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import recall_score

import shapelearn as sl

FOLDER = SHARED / "data" / "outlines"
SETS = ["hearts", "herring", "pips", "coca", "cells", "arrowheads", "mpeg7", "leaves99", "snowtrout"]
HARMONICS = 20


def load(name):
    """The traces as given, their labels, and the table of folds."""
    table = pd.read_csv(FOLDER / f"{name}.csv", dtype={"id": str, "label": str}).groupby("id", sort=False)
    labels = table["label"].first()
    folds = pd.read_csv(FOLDER / "folds" / f"{name}.csv", dtype={"id": str}, index_col="id").loc[labels.index]
    return [rows[["x", "y"]].to_numpy(float) for _, rows in table], labels.to_numpy(str), folds


def randomised(traces, rng, *, points=None):
    """From a random start, in a random direction and rotation; with `points`, through new points too."""
    result = []
    for trace in traces:
        z = np.roll(trace @ [1, 1j], rng.integers(len(trace)))[:: rng.choice([1, -1])]
        if points:
            z = np.append(z, z[0])
            along = np.append(0, np.cumsum(np.abs(np.diff(z))))
            z = np.interp((np.arange(points) + rng.random()) / points * along[-1], along, z)
        z = z * np.exp(2j * np.pi * rng.random())
        result.append(np.column_stack([z.real, z.imag]))
    return result


def write_long(traces, path, labels="any"):
    counts = [len(trace) for trace in traces]
    table = pd.DataFrame(np.concatenate(traces), columns=["x", "y"])
    table.insert(0, "label", np.repeat(np.broadcast_to(labels, len(traces)), counts))
    table.insert(0, "id", np.repeat([f"s{row}" for row in range(len(traces))], counts))
    table.to_csv(path, index=False)
    return path


def as_read(traces):
    with tempfile.TemporaryDirectory() as folder:
        return sl.read(write_long(traces, Path(folder, "traces.csv")), outline=True).coordinates


def fourier_coefficients(traces):
    """Normalised by the first ellipse. The offsets are the position in the image, and are dropped."""
    from ktch.harmonic import EllipticFourierAnalysis

    distinct = [trace[(trace != np.roll(trace, 1, axis=0)).any(axis=1)] for trace in traces]
    found = EllipticFourierAnalysis(n_harmonics=HARMONICS).fit_transform(distinct)
    return np.reshape(found, (len(traces), 4, HARMONICS + 1))[:, :, 1:].reshape(len(traces), -1)


def one_set(name, n_repeats):
    traces, y, folds = load(name)
    groups = folds["group"].to_numpy(str) if "group" in folds else None
    rng = np.random.default_rng(0)
    X, again, retraced = (as_read(randomised(traces, rng, points=points)) for points in (None, None, 500))
    coefficients, equal = fourier_coefficients(traces), np.full(len(set(y)), 1 / len(set(y)))
    found = []
    for repeat in folds.filter(like="repeat").to_numpy().T[:n_repeats]:
        for fold in np.unique(repeat):
            train, test = repeat != fold, repeat == fold
            model = sl.ShapeClassifier(outline=True)
            model.fit(X[train], y[train], None if groups is None else groups[train])
            habit = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto", priors=equal)
            with warnings.catch_warnings(action="ignore"):
                habit.fit(coefficients[train], y[train])
            labels = {"truth": y[test], "habit": habit.predict(coefficients[test])}
            for column, outlines in ("ours", X), ("again", again), ("retraced", retraced):
                labels[column] = model.predict(outlines[test])
            found.append(pd.DataFrame(labels))
    found = pd.concat(found)
    errors = [1 - recall_score(found.truth, found[column], average="macro") for column in ("habit", "ours")]
    return 100 * np.array(
        [*errors, np.mean(found.ours == found.again), np.mean(found.ours == found.retraced)]
    )


def print_row(name, values, form="{:.1f}"):
    print(f"| {name} | " + " | ".join(map(form.format, values)) + " |", flush=True)


def accuracy(options):
    print(
        "| Set | Fourier + LDA | shapelearn | Same label, randomised again, % | Same label, new points, % |"
    )
    print("| --- | ---: | ---: | ---: | ---: |")
    rows = []
    for name in options.sets:
        rows.append(one_set(name, options.repeats))
        print_row(name, rows[-1])
    print_row("**Mean**", np.mean(rows, axis=0), "**{:.1f}**")


def speed(options):
    print("| Set | As landmarks, CPU s | As outlines, CPU s | Ratio |\n| --- | ---: | ---: | ---: |")
    for name in options.sets:
        traces, y, _ = load(name)
        X, seconds = as_read(traces), []
        for outline in False, False, True:  # The first fit pays for the imports.
            start = time.process_time()
            with warnings.catch_warnings(action="ignore", category=sl.DataWarning):
                sl.ShapeClassifier(outline=outline).fit(X, y)
            seconds.append(time.process_time() - start)
        print_row(name, [*seconds[1:], seconds[2] / seconds[1]], "{:.2f}")


def trained(name, *arguments):
    print("| Command | Seconds | Peak memory, GB |\n| --- | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        measured(name, "train", *arguments, "--outline", "--label", "label", "-o", Path(folder, "study"))
        summary = json.loads(Path(folder, "study", "summary.json").read_text())
        assert Path(folder, "study", "report.html").is_file()
    print(f"\nBalanced accuracy {summary['balanced_accuracy']:.1%}; chance is {summary['chance']:.1%}.")


def images(options):
    masks = FOLDER / "coca_masks"
    trained("`train`, 80 images of coca leaves", masks, "--sheet", masks / "labels.csv", "--group", "group")


def many(options, count=50_000):
    """Five overlapping classes of smooth outlines, with 80 to 160 points each."""
    rng = np.random.default_rng(0)
    orders, labels = np.arange(2, 12), np.arange(count) % 5
    means = rng.normal(size=(5, 10, 2)) @ [1, 1j]
    amplitudes = 0.06 / orders * (0.7 * means[labels] + rng.normal(size=(count, 10, 2)) @ [1, 1j])
    amplitudes[:, :2] += [0.25, 0.1j]
    traces = []
    for own in amplitudes:
        angles = np.linspace(0, 2 * np.pi, rng.integers(80, 161), endpoint=False)
        radii = 300 * (1 + (own @ np.exp(1j * np.outer(orders, angles))).real)
        traces.append(np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]))
    with tempfile.TemporaryDirectory() as folder:
        path = write_long(
            [trace.round(2) for trace in randomised(traces, rng)], Path(folder, "many.csv"), labels
        )
        trained(f"`train`, {count:,} outlines", path)


def main():
    cases = {case.__name__: case for case in (accuracy, speed, images, many)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases))
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--repeats", type=int, help="only the first few repeats of the folds")
    options = parser.parse_args()
    for name in options.cases:
        if name != "many" and not FOLDER.exists():
            print(f"{name}: skipped, because ../shared is absent and its outlines may not be redistributed")
            continue
        cases[name](options)
        print()


if __name__ == "__main__":
    main()
