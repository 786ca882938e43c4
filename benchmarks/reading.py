"""Time the readers on large files, against ktch. Usage: python benchmarks/reading.py [SPECIMENS]"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from ktch.io import read_tps

from shapelearn._io import read, read_chunks


def write_tps(path, X):
    """Records as tpsDig writes them."""
    rows = "%.5f %.5f\n" * X.shape[1]
    with path.open("w") as file:
        for number, points in enumerate(X):
            file.write(f"LM={len(points)}\n{rows % tuple(points.flat)}")
            file.write(f"IMAGE=wing_{number}.jpg\nID=wing_{number}\nSCALE=0.004200\n")


def write_csv(path, X):
    header = [f"{axis}{landmark + 1}" for landmark in range(X.shape[1]) for axis in "xyz"]
    cells = ",%.4f" * len(header)
    with path.open("w") as file:
        file.write(",".join(["id", *header]) + "\n")
        file.writelines(f"skull_{number}{cells % tuple(points.flat)}\n" for number, points in enumerate(X))


def timed(file, reader, function):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function()
    print(f"| {file} | {reader} | {time.perf_counter() - wall:.2f} | {time.process_time() - cpu:.2f} |")
    return result


def main(count):
    rng = np.random.default_rng(0)
    print("| File | Reader | Seconds | CPU seconds |\n| --- | --- | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        tps, csv = Path(folder, "wings.tps"), Path(folder, "skulls.csv")
        write_tps(tps, rng.integers(0, 4000, (count, 15, 2)))
        write_csv(csv, rng.normal(0, 100, (count, 30, 3)))

        name = f"TPS, {count:,} × 15 × 2"
        ours = timed(name, "`read`", lambda: read(tps))
        theirs = timed(name, "ktch `read_tps`", lambda: read_tps(tps))
        # ktch does not apply the scale.
        np.testing.assert_allclose(ours.coordinates.ravel(), 0.0042 * np.ravel(theirs))

        name = f"wide CSV, {count:,} × 30 × 3"
        timed(name, "`read`", lambda: read(csv))
        timed(name, "`read_chunks`", lambda: sum(map(len, read_chunks(csv))))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
