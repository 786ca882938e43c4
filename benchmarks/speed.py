"""shapelearn beside its peers, in one run and at equal thread counts, with the results compared.

python benchmarks/speed.py [--threads N] [distances_3d distances_2d gpa_2d gpa_3d r_shapes fitting help ...]

Needs the `benchmarks` extra; r_shapes needs R's package shapes. Run it on an idle machine.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mdtraj
import numpy as np
from datasets import fixed_folds, load
from ktch.landmark import GeneralizedProcrustesAnalysis
from scipy.stats import special_ortho_group
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import shapelearn as sl


def shapes(count, landmarks, dimensions):
    """Specimens about 0.1 from their mean, in arbitrary poses."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(landmarks, dimensions)) + 0.1 * rng.normal(size=(count, landmarks, dimensions))
    turned = X @ special_ortho_group.rvs(dimensions, size=count, random_state=rng)
    return turned * rng.uniform(1, 2, (count, 1, 1)) + rng.normal(size=(count, 1, dimensions))


def unit(X):
    centred = X - X.mean(axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=(1, 2), keepdims=True)


def best_time(function, repeats):
    """The result, and the least seconds of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, min(times)


def distances_3d(threads):
    X = shapes(4000, 30, 3)
    frames = mdtraj.Trajectory(unit(X).astype(np.float32), None)
    frames.center_coordinates()

    def peer():
        rows = (
            mdtraj.rmsd(frames, frames, row, parallel=threads > 1, precentered=True) for row in range(4000)
        )
        return np.array(list(rows))

    (ours, our_time), (rmsd, their_time) = (
        best_time(lambda: sl.procrustes_distances(X), 9),
        best_time(peer, 3),
    )
    partial = 2 * np.sin(np.arcsin(ours) / 2)
    gap = np.abs(partial - rmsd * np.sqrt(30))[~np.eye(len(X), dtype=bool)].max()
    assert gap < 1e-4  # mdtraj works in float32.
    return "All 3D distances, 4,000 × 30", "mdtraj.rmsd", our_time, their_time, f"{gap:.0e}"


def distances_2d(threads):
    X = shapes(4000, 20, 2)
    Z = unit(X) @ np.array([1, 1j])
    adjoint = Z.conj().T
    ours, our_time = best_time(lambda: sl.procrustes_distances(X), 9)
    products, their_time = best_time(lambda: Z @ adjoint, 9)
    gap = np.abs(ours**2 - (1 - np.abs(products) ** 2)).max()
    assert gap < 1e-13
    return "All 2D distances, 4,000 × 20", "the bare complex product", our_time, their_time, f"{gap:.0e}"


def gpa(dimensions, threads):
    X = shapes(2000, 30, dimensions)
    peer = GeneralizedProcrustesAnalysis(n_dim=dimensions, n_jobs=threads)
    ours, our_time = best_time(lambda: sl.GeneralizedProcrustes().fit_transform(X), 50)
    theirs, their_time = best_time(lambda: peer.fit_transform(X.reshape(len(X), -1).copy()), 3)
    # ktch turns, and may mirror, the whole set; and it shrinks each specimen by its cosine to the mean.
    sets = [unit(aligned.reshape(X.shape)).reshape(1, -1, dimensions) for aligned in (ours, theirs)]
    gap = sl.procrustes_distances(*sets, reflect=True).item()
    assert gap < 1e-4
    return f"GPA, 2,000 × 30 in {dimensions}D", "ktch", our_time, their_time, f"{gap:.0e}"


def gpa_2d(threads):
    return gpa(2, threads)


def gpa_3d(threads):
    return gpa(3, threads)


R_SCRIPT = """
options(rgl.useNULL = TRUE); suppressMessages(library(shapes))
x <- aperm(array(scan("x.txt", quiet = TRUE), c(3, 30, 300)), c(2, 1, 3))
seconds <- system.time(fit <- procGPA(x, tol1 = 1e-8, tol2 = 1e-8, pcaoutput = FALSE, distances = FALSE))
cat(seconds[["elapsed"]], format(t(fit$mshape), digits = 15))
"""


def r_shapes(threads):
    X = shapes(300, 30, 3)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "x.txt"), X.ravel())
        environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
        run = shutil.which("Rscript") and subprocess.run(
            ["Rscript", "-e", R_SCRIPT], cwd=folder, env=environment, capture_output=True, text=True
        )
    if not run or run.returncode:
        print("r_shapes: skipped, because R's package shapes does not run here", file=sys.stderr)
        return None
    their_time, *mean = map(float, run.stdout.split())
    _, our_time = best_time(lambda: sl.GeneralizedProcrustes().fit_transform(X), 50)
    gap = sl.procrustes_distances([sl.procrustes_mean(X)], [np.reshape(mean, (30, 3))]).item()
    assert gap < 1e-6
    return "GPA, 300 × 30 in 3D", "R's shapes::procGPA", our_time, their_time, f"{gap:.0e}"


def fitting(threads):
    flies = load("drosophila_wings")
    if flies is None:
        return None

    def ours(rows):
        return sl.ShapeClassifier().fit(flies.X[rows], flies.y[rows], flies.groups[rows])

    def peer(rows):
        alignment = GeneralizedProcrustesAnalysis(n_jobs=threads)
        aligned = alignment.fit_transform(flies.X[rows].reshape(-1, flies.X[0].size))
        gamma = 1 / (2 * aligned.var(axis=0).sum())
        grid = {"C": [1, 10, 100], "gamma": [0.1 * gamma, 0.5 * gamma, 2 * gamma]}
        search = GridSearchCV(SVC(class_weight="balanced"), grid, cv=5, n_jobs=threads)
        return alignment, search.fit(aligned, flies.y[rows])

    train, test = fixed_folds(flies)[0][0]
    alignment, search = peer(train)
    theirs = search.predict(alignment.transform(flies.X[test].reshape(len(test), -1)))
    errors = [np.mean(labels != flies.y[test]) for labels in (ours(train).predict(flies.X[test]), theirs)]
    everything = np.arange(len(flies.X))
    our_time, their_time = (best_time(lambda fit=fit: fit(everything), 3)[1] for fit in (ours, peer))
    agreement = "held-out errors {:.0%} and {:.0%}".format(*errors)
    return "Fitting the fly wings", "ktch, then a 3 × 3 SVC search", our_time, their_time, agreement


def help(threads):
    commands = (
        [Path(sys.executable).with_name("shapelearn"), "--help"],
        [sys.executable, "-c", "import sklearn.svm"],
    )
    times = [
        best_time(lambda c=c: subprocess.run(c, check=True, capture_output=True), 7)[1] for c in commands
    ]
    return "`shapelearn --help`", "`import sklearn.svm`", *times, ""


def main():
    cases = {
        case.__name__: case for case in (distances_3d, distances_2d, gpa_2d, gpa_3d, r_shapes, fitting, help)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases))
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    print("| Work | Peer | shapelearn, s | Peer, s | Times as fast | Largest difference |")
    print("| --- | --- | ---: | ---: | ---: | --- |")
    with threadpool_limits(options.threads):
        for work, peer, ours, theirs, gap in filter(
            None, (cases[name](options.threads) for name in options.cases)
        ):
            print(
                f"| {work} | {peer} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.1f} | {gap} |", flush=True
            )


if __name__ == "__main__":
    main()
