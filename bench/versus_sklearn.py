"""Whole kernel PCA runs against scikit-learn, on the same images and on one thread.

Run it from the build folder, with MERCER_DATA naming a folder that holds orl and coil20.
Mercer's time is the compute_seconds of a new process with default settings. scikit-learn gets
floats and gamma for free, skips validation, and counts its fastest solver and precision.
Each side counts its fastest run, since under a hypervisor the first touch of memory can take longer
than a small fit. The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# These are read when the BLAS loads.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
import sklearn
from binding import Array, Mercer
from sklearn.decomposition import KernelPCA

COMPONENTS = 50
TOLERANCES = {"float32": 1e-5, "float64": 1e-10}
MEBIBYTE = 1 << 20

# A child's peak memory starts from its parent's, so the parent has to be a small process.
WATCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak if sys.platform == "darwin" else peak * 1024)"""


def run_mercer(*arguments: object) -> dict[str, Any]:
    """The program's JSON, and its peak resident bytes as "peak"."""
    command = ["./mercer", *map(str, arguments), "--threads", "1", "--json"]
    run = subprocess.run(
        [sys.executable, "-Sc", WATCHER, *command], capture_output=True, check=False
    )
    if run.returncode:
        raise SystemExit(run.stderr.decode())
    report, _, peak = run.stdout.strip().rpartition(b"\n")
    return {**json.loads(report), "peak": int(peak)}


def fastest_run(repeats: int, *arguments: object) -> dict[str, Any]:
    runs = [run_mercer(*arguments) for _ in range(repeats)]
    return min(runs, key=lambda run: run["compute_seconds"])


def fit_mercer(images: Array, repeats: int, *options: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/images.npy", images)
        command = ("fit", f"{folder}/images.npy", "-o", f"{folder}/model")
        return fastest_run(
            repeats, *command, "--method", "kpca", "--dim", COMPONENTS, *options
        )


def peers(rows: Array, **kernel: Any) -> Iterator[tuple[str, Array, KernelPCA]]:
    """Each precision and solver. The dense one is far behind on large sets."""
    solvers = ["arpack", "randomized"] + ["dense"] * (len(rows) <= 2000)
    for dtype, tolerance in TOLERANCES.items():
        for solver in solvers:
            peer = KernelPCA(
                COMPONENTS,
                eigen_solver=solver,
                tol=tolerance,
                copy_X=False,
                random_state=0,
                **kernel,
            )
            yield f"{solver} {dtype}", rows.astype(dtype), peer


def fit_seconds(peer: KernelPCA, rows: Array, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        peer.fit(rows)
        times.append(time.perf_counter() - start)
    return min(times)


def report(case: str, ours: float, theirs: float, target: float, note: str) -> bool:
    met = theirs >= target * ours
    print(
        f"{case:<26}{ours * 1e3:>10.1f}{theirs * 1e3:>12.1f}{theirs / ours:>7.1f}x"
        f"{target:>6g}x  {'met' if met else 'MISSED':<7}{note}",
        flush=True,
    )
    return met


def compare_fit(
    case: str, images: Array, ours: dict[str, Any], target: float, repeats: int
) -> bool:
    rows = images.reshape(len(images), -1) / 255
    gamma = 1 / (2 * rows.var(axis=0).sum())
    times, values = {}, {}
    for name, typed, peer in peers(rows, kernel="rbf", gamma=gamma):
        times[name] = fit_seconds(peer, typed, repeats)
        values[name] = peer.eigenvalues_
    best = min(times, key=times.__getitem__)
    exact = values["arpack float64"]
    error = np.abs(np.array(ours["values"]) - exact).max() / exact[0]
    if error > TOLERANCES["float32"]:
        raise SystemExit(f"{case}: the eigenvalues differ by {error:.1e}")
    note = f"{best}; Mercer's eigenvalues are within {error:.0e}"
    return report(case, ours["compute_seconds"], times[best], target, note)


def fashion(options: argparse.Namespace, count: int) -> Array:
    with gzip.open(options.fashion) as file:
        raw = file.read(16 + 784 * count)
    return np.frombuffer(raw, np.uint8, offset=16).reshape(count, 28, 28)


def fits(options: argparse.Namespace) -> Iterator[bool]:
    """A default Gaussian fit."""
    sets = [
        ("orl", Mercer().read(options.data / "orl", 23, 28)[0]),
        ("orl", Mercer().read(options.data / "orl", 58, 70)[0]),
        ("coil20", Mercer().read(options.data / "coil20", 32, 32)[0]),
        ("coil20", Mercer().read(options.data / "coil20", 64, 64)[0]),
        *(("fashion", fashion(options, n)) for n in (1440, 4000, 10000)),
    ]
    for name, images in sets:
        n = len(images)
        if n <= options.most:
            case, repeats = (
                f"fit {name} {n}x{images[0].size}",
                25 if n < 1000 else 7 if n < 2000 else 2,
            )
            ours = fit_mercer(images, 5)
            yield compare_fit(case, images, ours, 5 if n >= 1440 else 2.5, repeats)


def leave_one_out(options: argparse.Namespace) -> Iterator[bool]:
    """The cubic kernel on ORL, against a refit for each image."""
    folder = options.data / "orl"
    settings = "--size 23x28 --protocol loo --method kpca --kernel poly --degree 3"
    ours = fastest_run(5, "eval", folder, *settings.split(), "--dim", COMPONENTS)
    images, labels = Mercer().read(folder, 23, 28)
    rows = images.reshape(len(images), -1).astype(float)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    name, typed, peer = min(
        peers(rows, kernel="poly", degree=3, gamma=1, coef0=0),
        key=lambda choice: fit_seconds(choice[2], choice[1], 9),
    )
    start, errors = time.perf_counter(), 0
    for probe in range(len(rows)):
        others = np.arange(len(rows)) != probe
        offsets = peer.fit_transform(typed[others]) - peer.transform(typed[[probe]])
        errors += labels[others][(offsets**2).sum(axis=1).argmin()] != labels[probe]
    theirs = time.perf_counter() - start
    note = f"{name}; errors {ours['results'][0]['errors']} and {errors}"
    yield report("leave-one-out orl 400x644", ours["compute_seconds"], theirs, 50, note)


def within_budget(images: Array, mebibytes: int) -> tuple[dict[str, Any], bool]:
    ours = fit_mercer(images, 1, "--memory", f"{mebibytes}M")
    met = ours["peak"] < mebibytes * MEBIBYTE
    print(
        f"fit fashion {len(images)} in {mebibytes} MiB: {ours['compute_seconds']:.1f} s, "
        f"peak {ours['peak'] / MEBIBYTE:.0f} MiB, {'met' if met else 'MISSED'}",
        flush=True,
    )
    return ours, met


def budget(options: argparse.Namespace) -> Iterator[bool]:
    """20,000 images in 256 MiB, against scikit-learn with all the memory that it wants."""
    images = fashion(options, 20000)
    ours, met = within_budget(images, 256)
    yield met
    yield compare_fit("fit fashion 20000x784", images, ours, 1, 1)


def largest(options: argparse.Namespace) -> Iterator[bool]:
    """All 60,000 training images in 1 GiB."""
    yield within_budget(fashion(options, 60000), 1024)[1]


PARTS = {"fit": fits, "loo": leave_one_out, "budget": budget, "largest": largest}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--data", type=Path, default=os.environ.get("MERCER_DATA"))
    parser.add_argument(
        "--fashion",
        default="/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz",
        help="Fashion-MNIST's training images",
    )
    parser.add_argument("--most", type=int, default=10000, help="images in a fit")
    options = parser.parse_args()
    if options.data is None and {"fit", "loo"} & set(options.parts):
        parser.error("set MERCER_DATA or give --data")
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    print(f"{'':<26}{'Mercer ms':>10}{'sklearn ms':>12}{'ratio':>8}{'target':>7}")
    results = [met for part in options.parts for met in PARTS[part](options)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
