#!/usr/bin/python3
"""Times -pc_type auto against the best fixed choice of solver, on one rank, for each system of the corpus.

FOLDER keeps the systems, and the best fixed choice for each. Matrix Market files that you put there are solved too.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from math import inf
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import scipy.io
import scipy.sparse as sp
from operators import random
from systems import FIELDS, System

COMMON = "-ksp_rtol 1e-8 -ksp_strict -ksp_max_it 100000"
SCHUR = "-pc_fieldsplit_detect_saddle_point -pc_fieldsplit_type schur -pc_fieldsplit_schur_fact_type upper"
SPLITS = "-fieldsplit_0_ksp_type preonly -fieldsplit_0_pc_type gamg -fieldsplit_1_ksp_type preonly"
FOR_SYMMETRIC = ["cg gamg", "cg jacobi", "cg icc", "cg sor", "minres none", "minres jacobi -pc_jacobi_abs"]
FOR_OTHERS = ["gmres gamg", "bcgs gamg", "bcgs jacobi", "gmres jacobi", "bcgs sor", "bcgs ilu -pc_factor_levels 1"]
FOR_ANY = ["preonly lu", "bcgs ilu", "gmres ilu"]
FOR_SADDLE_POINTS = [
    f"gmres fieldsplit {SCHUR} {SPLITS} -pc_fieldsplit_schur_precondition selfp -fieldsplit_1_pc_type {kind}"
    for kind in ("jacobi", "gamg")
]
LONGEST_SECONDS = 64


def write_system(system: System, path: Path) -> None:
    A = sp.csr_matrix(system.make(), dtype=float)
    A.sum_duplicates()
    A.eliminate_zeros()
    rows = A.shape[0]
    source = np.sin(np.linspace(0, 3, rows)) + 0.3 * random().normal(size=rows)
    b = A @ source if system.may_be_singular else source
    integers = np.concatenate([[1211216, rows, rows, A.nnz], np.diff(A.indptr), A.indices])
    parts = integers.astype(">i4"), A.data.astype(">f8"), np.array([1211214, rows], ">i4"), b.astype(">f8")
    path.write_bytes(b"".join(part.tobytes() for part in parts))
    choices = (FOR_SYMMETRIC if abs(A - A.T).max() <= 1e-12 * abs(A).max() else FOR_OTHERS) + FOR_ANY
    path.with_suffix(".choices").write_text("\n".join(choices + FOR_SADDLE_POINTS * (not A.diagonal().all())))


def solve(program: str, path: Path, options: str, limit: float) -> tuple[float, str]:
    """The seconds, which are infinite after a failure, and the iterations with the solver."""
    command = [program, "-f", str(path), "-seconds", str(limit), *f"{COMMON} {options}".split()]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    found = re.search(r"^(\S+) (\d+ -ksp_type .*)", output, re.MULTILINE)
    return (float(found[1]), found[2]) if found else (inf, "")


def spell(choice: str) -> str:
    method, preconditioner = choice.split(maxsplit=1)
    return f"-ksp_type {method} -pc_type {preconditioner}"


def best_choice(program: str, path: Path, options: str) -> str:
    """Each choice gets the time of the best so far, and four times more while none has finished."""
    kept = path.with_suffix(".best")
    limit = 0.25
    while not kept.exists() and limit <= LONGEST_SECONDS:
        for choice in path.with_suffix(".choices").read_text().splitlines():
            seconds, _ = solve(program, path, f"{options} {spell(choice)}", limit)
            if seconds < limit:
                limit = seconds
                kept.write_text(choice)
        limit *= 4
    return kept.read_text() if kept.exists() else "preonly lu"


def corpus(folder: Path) -> Iterator[tuple[str, System]]:
    for field, systems in FIELDS.items():
        for k, system in enumerate(systems):
            yield f"{'held-out' if k % 2 else 'tuning'}/{field}/{system.name}", system
    for path in sorted(folder.glob("*.mtx*")):
        yield f"held-out/files/{path.name.split('.')[0]}", System("", partial(scipy.io.mmread, path), 1, True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("folder", type=Path)
    parser.add_argument("pattern", nargs="?", default="", help="of the names to run, such as held-out")
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    ratios = []
    for name, system in corpus(arguments.folder):
        if not re.search(arguments.pattern, name):
            continue
        path = arguments.folder / (name.replace("/", "_") + ".dat")
        if not path.with_suffix(".choices").exists():
            write_system(system, path)
        options = f"-matload_block_size {system.block}"
        choice = best_choice(arguments.program, path, options)
        (fixed, _), (auto, solver) = (
            min(solve(arguments.program, path, f"{options} {each}", LONGEST_SECONDS) for _ in range(arguments.repeats))
            for each in (spell(choice), "-pc_type auto")
        )
        ratios.append(auto / fixed)
        solver = re.sub(r"-ksp_type |-pc_type |-ksp_norm_type \w+ ", "", solver)
        print(f"{name:42} {choice[:18]:18} {fixed:7.3f} s  auto {auto:7.3f} s {ratios[-1]:6.2f}  {solver}", flush=True)
    if not ratios:
        sys.exit(f"No system matches {arguments.pattern}")
    within = sum(ratio <= 2 for ratio in ratios)
    print(f"worst {max(ratios):.2f}, geometric mean {geometric_mean(ratios):.2f}, {within} of {len(ratios)} within 2")


if __name__ == "__main__":
    main()
