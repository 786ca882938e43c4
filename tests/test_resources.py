"""Memory and threads on systems other than the one that runs the tests, through stand-ins."""

import os
from types import SimpleNamespace

import joblib
import numpy as np
import psutil
import pytest
from threadpoolctl import ThreadpoolController

import shapelearn as sl
from shapelearn._core import resources

MANY = np.random.default_rng(0).normal(size=(20_000, 3, 2))  # Their distances take 3.2 GB.


def test_memory_is_known_without_what_only_posix_has(monkeypatch):
    monkeypatch.delattr(os, "sysconf", raising=False)
    monkeypatch.delattr(psutil, "RLIMIT_AS", raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=1e9))
    with pytest.raises(sl.InputError, match=r"needs 3\.2 GB .* has 1\.0 GB"):
        sl.procrustes_distances(MANY)


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="needs ulimit")
def test_ulimit_counts():
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 10**9, before[1]))
    try:
        with pytest.raises(sl.InputError, match=r"needs 3\.2 GB"):
            sl.procrustes_distances(MANY)
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")],
)
def test_the_limit_of_a_clusters_job_counts(monkeypatch, tmp_path, line, file):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("500000000\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "own").write_text(f"1:cpu:/\n{line}\n")
    monkeypatch.setattr(resources, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(resources, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(resources, "_cgroup_limits", resources._cgroup_limits.__wrapped__)
    with pytest.raises(sl.InputError, match=r"has 0\.5 GB"):
        sl.procrustes_distances(MANY)


def test_all_cores_are_used_under_a_blas_that_cannot_be_seen(monkeypatch):
    monkeypatch.setattr(resources, "_blas", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    assert resources.threaded_map(lambda _: resources.allowed_threads(), range(3)) == [1, 1, 1]
    assert resources.allowed_threads() == 8
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "3")
    assert resources.allowed_threads() == 3
