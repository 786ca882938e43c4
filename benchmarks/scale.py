"""Time and peak memory of the commands on large generated sets. Linux only.

python benchmarks/scale.py [many] [dense] [streaming]

Memory is the most that the command and its workers held together.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

CLASSES = 5


def write_specimens(path, count, landmarks, dimensions):
    """Overlapping classes of three forms each, with smooth deformations and landmark noise; as CSV or TPS."""
    rng = np.random.default_rng(0)
    mean = rng.normal(size=(landmarks, dimensions))
    modes = np.sin(
        mean @ rng.normal(size=(20, dimensions, dimensions)) + rng.uniform(0, 6, (20, 1, dimensions))
    )
    centres = 0.8 * rng.normal(size=(3 * CLASSES, 20))
    names = [f"{axis}{number}" for number in range(1, landmarks + 1) for axis in "xyz"[:dimensions]]
    record = (
        f"LM{'3' * (dimensions == 3)}={landmarks}\n" + (" ".join(["%.4f"] * dimensions) + "\n") * landmarks
    )
    with path.open("w") as file:
        for start in range(0, count, 10_000):
            rows = np.arange(start, min(start + 10_000, count))
            weights = 0.03 * (centres[rows % len(centres)] + rng.normal(size=(len(rows), 20)))
            X = mean + np.tensordot(weights, modes, 1) + 0.02 * rng.normal(size=(len(rows), *mean.shape))
            X = (100 * X + 500).reshape(len(rows), -1)
            if path.suffix == ".tps":
                file.writelines(
                    f"{record % tuple(x)}ID=s{row}\n" for row, x in zip(rows, X.tolist(), strict=True)
                )
                continue
            labels = pd.DataFrame({"id": [f"s{row}" for row in rows], "label": rows % CLASSES})
            table = pd.concat([labels, pd.DataFrame(X.round(4), columns=names)], axis=1)
            table.to_csv(file, index=False, header=not start)
    return path


def measured(name, *arguments):
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "shapelearn", *arguments]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
    assert process.returncode == 0, command
    print(f"| {name} | {time.perf_counter() - start:.0f} | {peak / 1e9:.2f} |", flush=True)


def train(folder, count, landmarks, dimensions):
    data = write_specimens(folder / "train.csv", count, landmarks, dimensions)
    measured(
        f"`train`, {count:,} × {landmarks:,} in {dimensions}D",
        "train",
        data,
        "--label",
        "label",
        "-o",
        folder / "out",
    )
    summary = json.loads((folder / "out" / "summary.json").read_text())
    assert summary["interval"][0] > summary["chance"]
    assert (folder / "out" / "report.html").stat().st_size < 10e6


def many(folder):
    for count in 10_000, 100_000:
        train(folder, count, 30, 3)


def dense(folder):
    train(folder, 300, 2000, 3)


def streaming(folder):
    train(folder, 500, 30, 2)
    for suffix in "csv", "tps":
        for count in 100_000, 1_000_000:
            data = write_specimens(folder / f"new.{suffix}", count, 30, 2)
            name = f"`predict` with that model, {count:,} from {suffix.upper()}"
            measured(name, "predict", folder / "out", data, "-o", folder / "found.csv")
            with (folder / "found.csv").open() as file:
                assert sum(1 for _ in file) == count + 1


if __name__ == "__main__":
    print("| Command | Seconds | Peak memory, GB |\n| --- | ---: | ---: |")
    for case in sys.argv[1:] or ["many", "dense", "streaming"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"many": many, "dense": dense, "streaming": streaming}[case](Path(scratch))
