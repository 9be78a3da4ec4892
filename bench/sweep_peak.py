"""The time that a method's fit and batch prediction would take at the CPU's peak.

Only matrix products count, each once. Eigenproblems, exponentials and the threshold's calibration
do not, so a share of peak errs low.
"""

from __future__ import annotations

import re
import subprocess
from functools import cache
from typing import NamedTuple

DIM2D = 10  # the default of --dim2d


class Work(NamedTuple):
    """Multiply-adds."""

    u8: float
    f64: float


@cache
def peaks(isa: str) -> Work:
    """Per second on one thread, as mercer-bench measures them."""
    command = ["out/mercer-bench", "--isa", isa, "^$"]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    found = re.search(r"u8 (\d+), f32 \d+ and f64 (\d+) Gop/s", text)
    if not found:
        raise RuntimeError("mercer-bench printed no peaks")
    return Work(*(float(rate) * 1e9 / 2 for rate in found.groups()))


def parts(method: str, dim: int, n: int, m: int, width: int, height: int) -> list[Work]:
    """For n training images and m probes."""
    pixels, k = width * height, min(dim, n - 1)

    def nearest(length: int) -> Work:
        return Work(0, m * n * length)

    def side(length: int, count: int) -> Work:
        lines = pixels // length
        if "kpca" in method:
            return Work((n + m) * pixels * n, lines * n * (n * n / 2 + (n + m) * count))
        return Work(n * pixels * length / 2, (n + m) * pixels * count)

    def pca(length: int) -> Work:
        return Work(0, length * (n * n / 2 + (n + m) * k))

    if method in ("pca", "kpca"):
        return [Work(n * pixels * (n / 2 + m), m * n * k), nearest(k)]
    if method.startswith("u2d"):
        return [side(width, dim), nearest(height * dim)]
    if method == "2d2pca":
        second = Work(n * pixels * height / 2, (n + m) * height * dim * dim)
        return [side(width, dim), second, nearest(dim * dim)]
    if method.startswith("b2d"):
        sides = [side(width, DIM2D), side(height, DIM2D), pca((width + height) * DIM2D)]
        return [*sides, nearest(2 * k if method.endswith("1") else k)]
    perturbation = (
        1.5 * (n + m) * pixels * min(width, height) if method == "spca" else 0
    )
    return [Work(0, perturbation), pca(pixels), nearest(k)]


def seconds(work: list[Work], isa: str, threads: int) -> float:
    peak = peaks(isa)
    return sum(part.u8 / peak.u8 + part.f64 / peak.f64 for part in work) / threads
