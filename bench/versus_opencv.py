"""Mercer against OpenCV's three recognisers, on the same images and splits and on one thread.

Run it from the build folder, with MERCER_DATA naming a folder that holds orl, yale-cropped and
coil20. It needs numpy and a cv2 with the face module. The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

# These are read when OpenCV and its BLAS load.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import cv2
import numpy as np
from binding import Array, Match, Mercer, Model, view
from disturb import noisy, relit, shifted

SIZES = {"orl": (46, 56), "yale-cropped": (50, 50), "coil20": (32, 32)}
SEVERAL = [
    ("orl", 3),
    ("orl", 5),
    ("yale-cropped", 3),
    ("yale-cropped", 5),
    ("coil20", 6),
]
PEERS = ("Eigen", "Fisher", "LBPH")
SPLITS = 10

Split = tuple[
    Array, Array, Array, Array
]  # training images and labels, probes and theirs


def train_peer(name: str, images: Array, labels: Array, *arguments: int) -> Any:
    peer = getattr(cv2.face, f"{name}FaceRecognizer_create")(*arguments)
    peer.train(list(images), labels)
    return peer


def training_mask(
    labels: Array, each: int, seed: int, classes: int | None = None
) -> Array:
    """`each` random images of every class, or of that many random classes."""
    random = np.random.default_rng(seed)
    mask = np.zeros(len(labels), bool)
    for label in random.permutation(np.unique(labels))[:classes]:
        mask[random.choice(np.flatnonzero(labels == label), each, replace=False)] = True
    return mask


def median_times(
    *calls: Callable[[], object], rounds: int, warmups: int = 1
) -> list[float]:
    """Each call's median seconds. They take turns, each after runs that warm the caches."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, record in zip(calls, times, strict=True):
            for _ in range(warmups):
                call()
            start = time.perf_counter()
            call()
            record.append(time.perf_counter() - start)
    return [statistics.median(record) for record in times]


class Comparison:
    def __init__(self, data: Path, cache: Path | None) -> None:
        self.mercer = Mercer()
        self.missed = 0
        self.cache = cache
        self.peer_errors: dict[str, int] = (
            json.loads(cache.read_text()) if cache and cache.exists() else {}
        )
        self.sets: dict[str, tuple[Array, Array]] = {}
        for name, size in SIZES.items():
            images, labels = self.mercer.read(data / name, *size)
            self.sets[name] = (
                images,
                np.unique(labels, return_inverse=True)[1].astype(np.int32),
            )

    def target(
        self, what: str, value: float, least: float = 0, most: float = np.inf
    ) -> None:
        met = least <= value <= most
        self.missed += not met
        bound = f"at least {least:g}" if least else f"at most {most:g}"
        print(f"  {what}: {value:.3g} ({bound}: {'met' if met else 'MISSED'})")

    def peer_error(self, name: str, split: Split) -> float:
        train, labels, probes, truth = split
        key = (
            name
            + hashlib.sha256(b"".join(part.tobytes() for part in split)).hexdigest()
        )
        if key not in self.peer_errors:
            peer = train_peer(name, train, labels)
            named = np.array([peer.predict(probe)[0] for probe in probes])
            self.peer_errors[key] = int((named != truth).sum())
            if self.cache:
                self.cache.write_text(json.dumps(self.peer_errors))
        return self.peer_errors[key] / len(probes)

    def own_error(self, split: Split) -> float:
        train, labels, probes, truth = split
        model = self.mercer.fit(train, labels)
        return float(
            np.mean([int(match.label) for match in model.predict(probes)] != truth)
        )

    def splits(
        self,
        name: str,
        each: int,
        count: int,
        disturb: Callable[[Array], Array] | None = None,
    ) -> Iterator[Split]:
        images, labels = self.sets[name]
        probes = disturb(images) if disturb else images
        for seed in range(count):
            mask = training_mask(labels, each, seed)
            yield images[mask], labels[mask], probes[~mask], labels[~mask]

    def error_table(self, rows: dict[str, list[Split]]) -> list[float]:
        """Prints mean errors, and returns auto's as shares of the best peer's."""
        print(
            f"  {'error, %':34}"
            + "".join(f"{name:>8}" for name in (*PEERS, "auto", "ratio"))
        )
        ratios = []
        for title, splits in rows.items():
            peers = [
                statistics.mean(self.peer_error(p, s) for s in splits) for p in PEERS
            ]
            own = statistics.mean(self.own_error(split) for split in splits)
            # No error at all counts as half of one, so that it cannot settle a geometric mean.
            least = 0.5 / sum(len(split[2]) for split in splits)
            ratios.append(max(own, least) / max(min(peers), least))
            cells = "".join(f"{100 * error:8.2f}" for error in (*peers, own))
            print(f"  {title:34}{cells}{ratios[-1]:8.2f}", flush=True)
        return ratios

    def verdicts(
        self, name: str, members: int, each: int, **options: Any
    ) -> tuple[float, float]:
        """The mean shares of members' probes accepted and named, and of strangers' accepted."""
        images, labels = self.sets[name]
        named, accepted = [], []
        for seed in range(SPLITS):
            mask = training_mask(labels, each, seed, members)
            model = self.mercer.fit(images[mask], labels[mask], **options)
            matches, truth = model.predict(images[~mask]), labels[~mask]
            known = np.array([match.known for match in matches])
            right = [int(match.label) for match in matches] == truth
            member = np.isin(truth, labels[mask])
            named.append((known & right)[member].mean())
            accepted.append(known[~member].mean())
        return float(np.mean(named)), float(np.mean(accepted))

    def speedup(
        self, what: str, peer: Callable[[], object], own: Callable[[], object]
    ) -> float:
        return report_times(what, *median_times(peer, own, rounds=11))

    def batch_speedup(self, peer: Any, model: Model, probes: Array) -> float:
        return self.speedup(
            f"{len(probes)} probes",
            lambda: [peer.predict(probe) for probe in probes],
            model.bind("predict", None, view(probes), (Match * len(probes))()),
        )

    def query_speedup(self, peer: Any, model: Model, probe: Array) -> float:
        """Python's share is taken off both sides. For Mercer that is the same call to a function
        that ignores its arguments. For OpenCV it is a whole query of a two-pixel model, which
        takes off too much and so errs in its favour."""
        specks = np.eye(2, dtype=np.uint8).reshape(2, 1, 2)
        idle_peer = train_peer("Eigen", specks, np.arange(2, dtype=np.int32))
        speck, arguments = specks[0], (None, view(probe[None]), (Match * 1)())
        calls = (
            partial(peer.predict, probe),
            partial(idle_peer.predict, speck),
            model.bind("predict", *arguments),
            model.bind("predict", *arguments, idle=True),
        )
        theirs, their_python, ours, our_python = median_times(
            *calls, rounds=1001, warmups=10
        )
        print(
            f"  one query from Python: OpenCV {theirs * 1e6:.3g} us, Mercer {ours * 1e6:.3g} us"
        )
        return report_times("one query", theirs - their_python, ours - our_python)


def report_times(what: str, theirs: float, ours: float) -> float:
    print(f"  {what}: OpenCV {theirs * 1e3:.4g} ms, Mercer {ours * 1e3:.4g} ms")
    return theirs / ours


def several(run: Comparison) -> None:
    """Errors with several training images per class, over ten splits"""
    ratios = run.error_table(
        {
            f"{name}, {each} each": list(run.splits(name, each, SPLITS))
            for name, each in SEVERAL
        }
    )
    run.target("geometric mean ratio", statistics.geometric_mean(ratios), most=0.5)
    run.target("worst ratio", max(ratios), most=1)


def single(run: Comparison) -> None:
    """Errors with one training image per class, over ten splits"""
    ratios = run.error_table(
        {name: list(run.splits(name, 1, SPLITS)) for name in SIZES}
    )
    run.target("geometric mean ratio", statistics.geometric_mean(ratios), most=1)


def disturbed(run: Comparison) -> None:
    """Errors on disturbed probes after training on five clean images each, over three splits"""
    rows = {
        f"{name}, {disturb.__name__}": list(run.splits(name, 5, 3, disturb))
        for disturb in (shifted, relit, noisy)
        for name in SIZES
    }
    print(
        f"  geometric mean ratio: {statistics.geometric_mean(run.error_table(rows)):.3g}"
    )


def strangers(run: Comparison) -> None:
    """Verdicts on ORL with 30 members and 10 strangers, five images each, over ten splits"""
    for title, options, least in (
        ("auto", {}, 85),
        ("pca with 50 components", {"method": "pca", "dim": 50}, 60),
    ):
        named, accepted = run.verdicts("orl", 30, 5, **options)
        run.target(f"{title}, % of members named", 100 * named, least=least)
        run.target(f"{title}, % of strangers accepted", 100 * accepted, most=10)


def small(run: Comparison) -> None:
    """Verdicts of auto on small galleries: % of members named / % of strangers accepted"""
    sizes, worst = (1, 2, 3, 5, 10), 0.0
    print(f"  {'classes':24}" + "".join(f"{size:>10}" for size in sizes))
    for name in SIZES:
        for each in (1, 2, 5):
            shares = [run.verdicts(name, size, each) for size in sizes]
            worst = max(worst, *(accepted for _, accepted in shares))
            cells = "".join(
                f"{100 * named:5.0f} /{100 * taken:3.0f}" for named, taken in shares
            )
            print(f"  {f'{name}, {each} each':24}{cells}", flush=True)
    run.target("most strangers accepted, %", 100 * worst, most=50)


def auto_speed(run: Comparison) -> None:
    """Speed of auto on 200 ORL images, against Fisherfaces' fit and LBPH's query"""
    train, labels, probes, _ = next(run.splits("orl", 5, 1))
    fit = run.mercer.bind_fit(train, labels)
    ratio = 1 / run.speedup("fit", lambda: train_peer("Fisher", train, labels), fit)
    run.target("fit time, as a multiple of OpenCV's", ratio, most=3)
    lbph = train_peer("LBPH", train, labels)
    run.target("query speed-up", run.query_speedup(lbph, fit(), probes[0]), least=20)


def pca_speed(run: Comparison) -> None:
    """Speed and size of pca with 50 components on 200 ORL images, against Eigenfaces"""
    train, labels, probes, _ = next(run.splits("orl", 5, 1))
    fit = run.mercer.bind_fit(train, labels, method="pca", dim=50)
    ratio = run.speedup("fit", lambda: train_peer("Eigen", train, labels, 50), fit)
    run.target("fit speed-up", ratio, least=10)
    peer, model = train_peer("Eigen", train, labels, 50), fit()
    run.target("query speed-up", run.query_speedup(peer, model, probes[0]), least=8)
    run.target("batch speed-up", run.batch_speedup(peer, model, probes), least=20)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.yml")
        peer.write(str(path))
        share = model.buffer.size / path.stat().st_size
    run.target("model size, as a share of OpenCV's", share, most=0.25)


SECTIONS = {
    section.__name__.replace("_", "-"): section
    for section in (several, single, disturbed, strangers, small, auto_speed, pca_speed)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", help=f"of {', '.join(SECTIONS)}; default all"
    )
    parser.add_argument("--data", type=Path, default=os.environ.get("MERCER_DATA"))
    parser.add_argument(
        "--cache", type=Path, help="a file that keeps OpenCV's error counts"
    )
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("set MERCER_DATA, or give --data")
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section is called {name}; there are {', '.join(SECTIONS)}")
    cv2.setNumThreads(1)
    print(f"OpenCV {cv2.__version__}")
    run = Comparison(arguments.data, arguments.cache)
    for name in arguments.sections or SECTIONS:
        print(f"\n{SECTIONS[name].__doc__}")
        SECTIONS[name](run)
    return int(run.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
