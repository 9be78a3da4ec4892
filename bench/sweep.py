#!/usr/bin/env python3
"""Times every public operation, method, protocol and reader, and lists the worst gaps first.

Run it from the build folder, with NumPy, SciPy and Pillow installed. Each row has the least time
of a few runs beside that of a peer, or of the plain NumPy reference given with --oracle. `gain` is
their time over ours, and `goal` the gain that is wanted. `of peak` is the share of our time that the
arithmetic would take at the peak that out/mercer-bench measures. All inputs are generated.

By default the widest ISA on one thread runs every size, and the other ISAs and two threads run the
usual size. Peers always have one thread. For kfold and loo, the reference's time is that of one
fold times the number of folds.
"""

from __future__ import annotations

import argparse
import os
import re
import runpy
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import binding
import sweep_cases
import sweep_peak

SECONDS_PER_ROW = 0.05
MOST_RUNS = 200


class Row(NamedTuple):
    case: sweep_cases.Case
    size: str
    isa: str
    threads: int
    ours: float
    theirs: float | None

    @property
    def gain(self) -> float:
        return self.theirs / self.ours if self.theirs else float("inf")

    @property
    def share_of_peak(self) -> str:
        if not self.case.work or self.isa == "generic":  # which has no known peak
            return "-"
        return f"{sweep_peak.seconds(self.case.work, self.isa, self.threads) / self.ours:.0%}"


def least_time(call: Callable[[], object], clock: Callable[[], float]) -> float:
    """A slow call runs once, and a quick one until the row's time is used."""
    times: list[float] = []
    while len(times) < MOST_RUNS and sum(times) < SECONDS_PER_ROW * (
        6 if len(times) < 3 else 1
    ):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def runnable_isas() -> list[str]:
    """Widest first. A cap above the CPU's ISA gives a narrower one, so those are left out."""
    return [
        isa for isa in reversed(binding.ISAS[1:]) if sweep_cases.isa_in_use(isa) == isa
    ]


def configurations(
    arguments: argparse.Namespace, size: str
) -> Iterator[tuple[str, int]]:
    isas = runnable_isas()
    for isa in arguments.isa or isas:
        for threads in arguments.threads or (1, 2):
            changes = (isa != isas[0] and not arguments.isa) + (
                threads > 1 and not arguments.threads
            )
            if arguments.full or changes <= (size == "usual"):
                yield isa, threads


def measure(arguments: argparse.Namespace, size: str, folder: Path) -> Iterator[Row]:
    oracle = runpy.run_path(arguments.oracle) if arguments.oracle else None
    inputs = sweep_cases.Inputs(size, folder, oracle)
    peer_times: dict[str, float] = {}
    for isa, threads in configurations(arguments, size):
        print(f"{size}, {isa}, {threads} thread(s)", file=sys.stderr)
        for case in sweep_cases.all_cases(inputs, isa, threads):
            if not re.search(arguments.filter, case.name) or (
                case.slow and isa == "generic" and not arguments.full
            ):
                continue
            clock = (
                time.process_time
                if arguments.cpu_time and not case.process
                else time.perf_counter
            )
            if case.peer and case.name not in peer_times:
                peer_times[case.name] = case.repeats * least_time(case.peer, clock)
            ours = least_time(case.prepare(), clock)
            yield Row(case, size, isa, threads, ours, peer_times.get(case.name))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    scale, unit = (
        (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    )
    return f"{seconds * scale:.4g} {unit}"


def print_rows(title: str, rows: list[Row]) -> None:
    table = [
        [
            "case",
            "size",
            "isa",
            "threads",
            "ours",
            "of peak",
            "peer",
            "theirs",
            "gain",
            "goal",
        ]
    ]
    for row in sorted(rows, key=lambda row: row.gain / row.case.goal):
        verdict = ["-", "-", "-", "-"]
        if row.theirs:
            verdict = [
                row.case.peer_name,
                duration(row.theirs),
                f"{row.gain:.2f}x",
                f"{row.case.goal:.2g}x",
            ]
        table.append(
            [
                row.case.name,
                row.size,
                row.isa,
                str(row.threads),
                duration(row.ours),
                row.share_of_peak,
                *verdict,
            ]
        )
    widths = [max(len(line[i]) for line in table) for i in range(len(table[0]))]
    print(f"\n{title}")
    for name, *rest in table:
        print(name.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "filter", nargs="?", default="", help="a regular expression for case names"
    )
    parser.add_argument("--oracle", help="the NumPy reference, a Python file")
    parser.add_argument("--size", action="append", choices=sweep_cases.SIZES)
    parser.add_argument("--isa", action="append", choices=binding.ISAS[1:])
    parser.add_argument("--threads", action="append", type=int)
    parser.add_argument(
        "--full", action="store_true", help="every size, ISA and thread count; slow"
    )
    parser.add_argument(
        "--cpu-time", action="store_true", help="for one thread on a busy machine"
    )
    arguments = parser.parse_args()

    rows: list[Row] = []
    for size in arguments.size or sweep_cases.SIZES:
        with tempfile.TemporaryDirectory() as folder:
            rows += measure(arguments, size, Path(folder))
    for isa in dict.fromkeys(row.isa for row in rows):
        print_rows(
            f"{isa}, against peers at their widest",
            [row for row in rows if row.isa == isa],
        )


if __name__ == "__main__":
    main()
