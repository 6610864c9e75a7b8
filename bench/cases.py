"""What `make bench` times. The options are those of bench/operations, and of the libraries."""

from dataclasses import dataclass, replace

TINY, SMALL, MEDIUM, LARGE, HUGE = 100, 10_000, 100_000, 1_000_000, 10_000_000
SIZES = (TINY, SMALL, MEDIUM, LARGE, HUGE)


@dataclass(frozen=True)
class Case:
    """Runs at the two smallest sizes and at `largest`; after HUGE, at LARGE too."""

    name: str
    options: str
    largest: int = LARGE
    ranks: tuple[int, ...] = (1, 2)
    peer_options: str = ""  # follow `options`, where PETSc lacks a method or needs a hint

    def runs_at(self, rows: int, ranks: int) -> bool:
        if rows == HUGE:
            return self.largest == HUGE and ranks == max(self.ranks)
        return ranks in self.ranks and rows in (TINY, SMALL, min(self.largest, LARGE))


MATRICES = {
    "grid2d": "-dimension 2",
    "grid3d": "-dimension 3",
    "grid3d-constant": "-dimension 3 -variation 0",
    "grid3d-3-fields": "-dimension 3 -block 3",
    "grid2d-5-fields": "-dimension 2 -block 5",
    "banded": "-shape banded",
    "banded-constant": "-shape banded -variation 0",
    "unstructured": "-shape unstructured",
    "shuffled": "-shape shuffled",
    "skewed": "-shape skewed",
    "blocks-of-3": "-shape unstructured -block 3",
    "blocks-of-3-baij": "-shape unstructured -block 3 -mat_type baij",
    "tetrahedra": "-shape tetrahedra",
    "tetrahedra-shuffled": "-shape tetrahedra -shuffle",
    "hexahedra": "-shape hexahedra -block 3",
    "hexahedra-baij": "-shape hexahedra -block 3 -mat_type baij",
}
SERIAL = (1,)


def assembly(way: str, matrix: str, options: str, largest: int = MEDIUM) -> Case:
    return Case(f"assembly/{way}/{matrix}", f"-task assembly {MATRICES[matrix]} {options}", largest)


def product(matrix: str, largest: int = LARGE, options: str = "") -> Case:
    return Case(f"product/{matrix}", f"-task products {MATRICES[matrix]} {options}", largest)


def pc(kind: str, matrix: str, largest: int = MEDIUM, options: str = "", ranks: tuple[int, ...] = (1, 2)) -> Case:
    return Case(f"pc/{kind}/{matrix}", f"-task pc {MATRICES[matrix]} -pc_type {kind} {options}", largest, ranks)


def iterations(method: str, matrix: str = "grid2d", largest: int = MEDIUM, options: str = "") -> Case:
    settings = f"-ksp_type {method} -pc_type jacobi -ksp_max_it 20 {options}"
    return Case(f"ksp/{method}/{matrix}", f"-task iterations {MATRICES[matrix]} {settings}", largest)


def solve(name: str, matrix: str, options: str, largest: int = MEDIUM, peer: str = "") -> Case:
    return Case(f"solve/{name}/{matrix}", f"-task solve {MATRICES[matrix]} {options}", largest, peer_options=peer)


def newton(name: str, options: str, largest: int = MEDIUM, peer: str = "") -> Case:
    return Case(f"solve/snes/{name}", f"-task nonlinear {options}", largest, peer_options=peer)


def nonlinear_steps(method: str, options: str = "") -> Case:
    settings = f"-snes_type {method} -snes_max_it 10 -snes_rtol 0 -snes_stol 0 -own_algorithm {options}"
    return Case(f"snes/{method}", f"-task nonlinear {settings}", MEDIUM)


def march(name: str, options: str, largest: int = MEDIUM) -> Case:
    return Case(f"solve/ts/{name}", f"-task march {options}", largest)


CG_GAMG = "-ksp_type cg -pc_type gamg"
GALERKIN = "-pc_mg_galerkin"
TRIAD = Case("triad", "-task triad")

CASES = [
    Case("vec", "-task vectors", HUGE),
    Case("scatter/rotated", "-task scatters"),
    Case("scatter/shuffled", "-task scatters -shuffle"),
    Case("scatter/ghosts", "-task ghosts"),
    assembly("stencil", "grid3d", "", LARGE),
    assembly("stencil", "grid2d-5-fields", ""),
    assembly("rows", "banded", "-preallocate", LARGE),
    assembly("rows", "unstructured", "-preallocate"),
    assembly("rows-unallocated", "unstructured", ""),
    assembly("values", "banded", "-by_value -preallocate"),
    assembly("values", "skewed", "-by_value -preallocate"),
    assembly("values-unallocated", "shuffled", "-by_value"),
    assembly("blocks", "blocks-of-3", "-preallocate"),
    assembly("blocks", "blocks-of-3-baij", "-preallocate"),
    assembly("elements", "tetrahedra", "-preallocate"),
    assembly("elements", "hexahedra", "-preallocate"),
    assembly("elements", "hexahedra-baij", "-preallocate"),
    assembly("elements-unallocated", "tetrahedra", ""),
    assembly("coo", "tetrahedra", "-coordinates"),
    assembly("coo", "unstructured", "-coordinates"),
    product("grid2d"),
    product("grid3d", HUGE, "-transposed"),
    product("grid3d-constant"),
    product("grid3d-3-fields"),
    product("grid2d-5-fields"),
    product("banded", HUGE),
    product("banded-constant"),
    product("unstructured", options="-transposed"),
    product("shuffled"),
    product("skewed"),
    product("blocks-of-3", MEDIUM),
    product("blocks-of-3-baij", MEDIUM),
    Case("algebra/unstructured", f"-task algebra {MATRICES['unstructured']}", MEDIUM),
    Case("algebra/grid2d", f"-task algebra {MATRICES['grid2d']}", MEDIUM),
    Case("file/banded", f"-task files {MATRICES['banded']}", MEDIUM),
    pc("jacobi", "banded", LARGE),
    pc("pbjacobi", "grid3d-3-fields"),
    pc("sor", "grid3d", LARGE),
    pc("sor", "unstructured"),
    pc("sor", "blocks-of-3"),
    pc("ilu", "grid3d", LARGE, ranks=SERIAL),
    pc("ilu", "grid2d-5-fields", ranks=SERIAL),
    pc("ilu", "banded", LARGE, ranks=SERIAL),
    pc("ilu", "shuffled", ranks=SERIAL),
    pc("ilu", "blocks-of-3-baij", ranks=SERIAL),
    pc("ilu", "tetrahedra", options="-pc_factor_levels 1", ranks=SERIAL),
    pc("icc", "tetrahedra", ranks=SERIAL),
    pc("lu", "grid2d", ranks=SERIAL),
    pc("lu", "tetrahedra", SMALL, ranks=SERIAL),
    pc("cholesky", "grid2d", SMALL, ranks=SERIAL),
    pc("bjacobi", "unstructured"),
    pc("asm", "unstructured"),
    pc("redundant", "grid2d", SMALL),
    pc("fieldsplit", "grid3d-3-fields"),
    pc("composite", "unstructured", options="-pc_composite_pcs jacobi,sor"),
    pc("telescope", "unstructured", options="-pc_telescope_reduction_factor 2 -telescope_pc_type ilu", ranks=(2,)),
    pc("mg", "grid3d", options=f"{GALERKIN} -own_algorithm"),
    pc("gamg", "tetrahedra", options="-own_algorithm"),
    iterations("cg", "grid3d", HUGE),
    iterations("cg", "banded", LARGE),
    iterations("gmres", largest=LARGE),
    iterations("gmres", "shuffled"),
    *(iterations(method) for method in ("fgmres", "bcgs", "minres", "gcr", "tfqmr", "lsqr", "richardson")),
    *(iterations(method) for method in ("lgmres", "bcgsl", "fcg")),
    replace(iterations("pipecg"), peer_options="-ksp_max_it 19"),  # PETSc's does one more than its limit
    iterations("chebyshev", options="-ksp_chebyshev_eigenvalues 0.1,2"),
    nonlinear_steps("nrichardson"),
    nonlinear_steps("ngmres"),
    nonlinear_steps("ngs"),
    nonlinear_steps("fas"),
    nonlinear_steps("qn"),
    nonlinear_steps("anderson"),
    solve("default", "grid3d", ""),
    solve("default", "grid3d-3-fields", ""),
    solve("default", "skewed", ""),
    solve("default", "blocks-of-3", ""),
    solve("cg-jacobi", "banded-constant", "-ksp_type cg -pc_type jacobi"),
    solve("cg-icc", "tetrahedra", "-ksp_type cg -pc_type bjacobi -sub_pc_type icc"),
    solve("cg-sor", "tetrahedra-shuffled", "-ksp_type cg -pc_type sor"),
    solve("bcgs-sor", "unstructured", "-ksp_type bcgs -pc_type sor"),
    solve("asm", "shuffled", "-pc_type asm"),
    solve("direct", "grid2d", "-ksp_type preonly -pc_type redundant", SMALL),
    solve("mg", "grid3d", f"-ksp_type cg -pc_type mg {GALERKIN}", LARGE),
    solve("mg", "grid2d-5-fields", f"-pc_type mg {GALERKIN}"),
    solve("gamg", "grid2d", CG_GAMG, LARGE),
    solve("gamg", "tetrahedra", CG_GAMG),
    solve("gamg", "tetrahedra-shuffled", CG_GAMG),
    solve("auto", "tetrahedra", "-pc_type auto", peer="-ksp_type cg -pc_type hypre"),
    Case("solve/columns/cg", f"-task columns {MATRICES['hexahedra']} -ksp_type cg -pc_type jacobi", SMALL),
    Case("solve/columns/lu", f"-task columns {MATRICES['grid2d']} -ksp_type preonly -pc_type lu", MEDIUM, SERIAL),
    Case("solve/tao/lmvm", f"-task minimize {MATRICES['grid2d']} -tao_type lmvm", MEDIUM),
    Case("solve/tao/blmvm", f"-task minimize {MATRICES['grid2d']} -tao_type blmvm -bounded", MEDIUM),
    newton("newtonls", "", SMALL),
    newton("newtonls-mg", "-pc_type mg", LARGE),
    newton("newtontr-mg", "-snes_type newtontr -pc_type mg"),
    newton("ksponly-mg", "-snes_type ksponly -pc_type mg"),
    newton("matrix-free-mg", "-snes_mf_operator -pc_type mg"),
    newton("vinewtonrsls", "-snes_type vinewtonrsls -bounded", SMALL),
    newton("vinewtonssls", "-snes_type vinewtonssls -bounded", SMALL),
    newton("auto", "-snes_type auto", peer="-snes_type newtonls -pc_type mg"),
    march("euler", "-ts_type euler", LARGE),
    march("rk-3bs", "-ts_type rk -ts_rk_type 3bs", LARGE),
    march("rk-5dp", "-ts_type rk -ts_rk_type 5dp"),
    march("ssp", "-ts_type ssp"),
    march("arkimex", "-ts_type arkimex -implicit diffusion"),
    march("rosw", "-ts_type rosw -implicit both"),
    march("cn", "-ts_type cn -implicit both"),
    march("bdf", "-ts_type bdf -ts_adapt_type none -implicit both"),
    march("beuler-mg", "-ts_type beuler -implicit both -pc_type mg"),
]
