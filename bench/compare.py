#!/usr/bin/env python3
"""Times each operation of Krill, by turns with PETSc if that is given, and checks that they agree.

A ratio is PETSc's best time over Krill's. A share is of the triad's bandwidth in this run, from the
bytes that Krill counts; it is left out where an operation's data fit in a cache.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean

import plot
from cases import CASES, HUGE, LARGE, SIZES, SMALL, TINY, Case
from runner import Measurement, Program

CACHE_BYTES = 64e6
AGREEMENT = 1e-3


@dataclass(frozen=True)
class Result:
    name: str
    rows: int
    ranks: int
    ours: Measurement
    theirs: Measurement | None

    @property
    def ratio(self) -> float:
        return self.theirs.seconds / self.ours.seconds if self.theirs else 0

    @property
    def agrees(self) -> bool:
        expected = self.theirs.norm if self.theirs else self.ours.norm
        return abs(self.ours.norm - expected) <= AGREEMENT * expected

    def line(self, bandwidth: float) -> str:
        ours, theirs = self.ours, self.theirs
        text = f"{self.name:58} {ours.unknowns:9.0f} {self.ranks:5} {ours.seconds:9.2e}"
        text += f" {theirs.seconds:9.2e} {self.ratio:6.2f}" if theirs else " " * 17
        if self.rows >= LARGE and ours.bytes_moved > CACHE_BYTES and group_of(self.name) in STREAMING:
            text += f" {ours.bytes_moved / ours.seconds / bandwidth:5.0%}"
        if theirs and self.rows >= LARGE and group_of(self.name) == "solve":
            text += f"       {ours.peak_memory / theirs.peak_memory:5.0%}"
        return text.rstrip() + ("" if self.agrees else "  RESULTS DIFFER")


HEADING = f"{'operation':58}  unknowns ranks   Krill s   PETSc s  ratio share memory"
STREAMING = ("vec", "product", "ksp")


def group_of(name: str) -> str:
    return name.split("/")[0]


def batches(cases: list[Case], rows: int) -> Iterator[list[Case]]:
    """The cases of one process. A large solve has its own, so that its memory is known."""
    for group, members in groupby(cases, lambda case: group_of(case.name) if rows > SMALL else ""):
        if group == "solve" and rows >= LARGE:
            yield from ([case] for case in members)
        else:
            yield list(members)


def fastest(runs: list[dict[str, Measurement]]) -> dict[str, Measurement]:
    return {name: min((run[name] for run in runs), key=lambda m: m.seconds) for name in runs[0]}


def time_cases(
    programs: list[Program], cases: list[Case], rows: int, ranks: int, given: argparse.Namespace
) -> Iterator[Result]:
    rounds, seconds = (2, 0.004) if rows <= SMALL else (1, 0.03)
    rounds = given.rounds or rounds
    seconds = seconds if given.seconds is None else given.seconds
    for batch in batches([case for case in cases if case.runs_at(rows, ranks)], rows):
        turns = [[program.measure(batch, rows, ranks, seconds) for program in programs] for _ in range(rounds)]
        ours, *peers = (fastest(list(runs)) for runs in zip(*turns))
        for name, measurement in ours.items():
            yield Result(name, rows, ranks, measurement, peers[0].get(name) if peers else None)


def time_start_up(programs: list[Program], ranks: int) -> Result:
    turns = [[program.start_up(ranks) for program in programs] for _ in range(3)]
    ours, *peers = (min(runs, key=lambda m: m.seconds) for runs in zip(*turns))
    return Result("start-up", TINY, ranks, ours, peers[0] if peers else None)


def summarize(results: list[Result], bandwidth: dict[int, float]) -> None:
    sizes = sorted({result.rows for result in results})
    print(f"\nThe cases and their mean leave out those of {TINY} unknowns.")
    print(f"{'geometric mean':14} {'cases':>6} {'mean':>6}", *(f"{rows:9}" for rows in sizes))
    for group in dict.fromkeys(group_of(result.name) for result in results):
        members = [result for result in results if group_of(result.name) == group]
        by_size = [[result.ratio for result in members if result.rows == rows] for rows in sizes]
        counted = [result.ratio for result in members if result.rows > TINY]
        print(
            f"{group:14} {len(counted):6} " + (f"{geometric_mean(counted):6.2f}" if counted else " " * 6),
            *(f"{geometric_mean(ratios):9.2f}" if ratios else " " * 9 for ratios in by_size),
        )
    losses = sorted((result for result in results if result.ratio < 1), key=lambda result: result.ratio)
    print(f"\nSlower than PETSc: {len(losses)} of {len(results)}")
    for result in losses:
        print(result.line(bandwidth[result.ranks]))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names in bench/cases.py")
    parser.add_argument("--krill", nargs=2, required=True, metavar=("MPIEXEC", "PROGRAM"))
    parser.add_argument("--peer", nargs=2, metavar=("MPIEXEC", "PROGRAM"))
    parser.add_argument("--rows", type=int, nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--ranks", type=int, nargs="+", choices=(1, 2), default=(1, 2))
    parser.add_argument("--rounds", type=int, help="turns of each library (2 at the two smallest sizes, else 1)")
    parser.add_argument("--seconds", type=float, help="how long to repeat each operation")
    parser.add_argument("--options", default="", help="for every case, as in --options='-mat_type aijcusparse'")
    parser.add_argument("--plot", type=Path, help="an SVG file for the ratios")
    return parser.parse_args()


def main() -> None:
    given = parse_arguments()
    cases = [case for case in CASES if re.search(given.pattern, case.name)]
    starts = re.search(given.pattern, "start-up")
    if not cases and not starts:
        sys.exit(f"No case matches {given.pattern}. Their names are in bench/cases.py")
    programs = [Program(given.krill[0], Path(given.krill[1]), options=given.options)]
    if given.peer:
        programs.append(Program(given.peer[0], Path(given.peer[1]), is_peer=True, options=given.options))

    results = []
    bandwidth = {}
    for ranks in given.ranks:
        bandwidth[ranks] = programs[0].bandwidth(ranks, HUGE if max(given.rows) >= LARGE else LARGE)
        print(f"Triad on {ranks} rank(s): {bandwidth[ranks] / 1e9:.1f} GB/s\n{HEADING}")
        if starts:
            results.append(time_start_up(programs, ranks))
            print(results[-1].line(bandwidth[ranks]))
        for rows in given.rows:
            for result in time_cases(programs, cases, rows, ranks, given):
                results.append(result)
                print(result.line(bandwidth[ranks]), flush=True)

    compared = [result for result in results if result.theirs]
    if compared:
        summarize(compared, bandwidth)
        if given.plot:
            plot.draw([plot.Point(group_of(r.name), r.rows, r.ratio) for r in compared], given.plot)
    if wrong := [result.name for result in results if not result.agrees]:
        sys.exit(f"The results differ in {', '.join(wrong)}")


if __name__ == "__main__":
    main()
