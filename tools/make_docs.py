#!/usr/bin/env python3
"""Writes docs/options.md from the code and docs/api.md from the headers.

With --check, it only says whether they are current. Either way it fails, naming them, if public
functions or function-like macros lack a comment directly above them.
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
LITERAL = r'(?:"(?:[^"\\]|\\.)*"\s*)+'
OPTION = re.compile(rf'\b(?:option_|PetscOptions)(\w+)\(\s*(?:[^,"();]+,\s*)?"(-\w+)",\s*({LITERAL}),')
FAST_PATH = re.compile(r'\bfast_path\(\s*"(\w+)"')
COMMENT_ABOVE = r"(?:^/\*(?P<comment>(?:(?!\*/).)*)\*/\n)?"
FUNCTION = r"(?:PETSC_EXTERN|static inline|KRILL_INLINE) (?P<function>[^;{]*)[;{]"
MACRO = r"#define (?P<macro>\w+\([^)]*\))"
DECLARATION = re.compile(rf"{COMMENT_ABOVE}^(?:{FUNCTION}|{MACRO})", re.DOTALL | re.MULTILINE)
VALUES = {
    "bool": "",
    "int": "N",
    "ints": "N,N",
    "real": "X",
    "reals": "X,X",
    "callback": "[VIEWER]",
    "view": "[VIEWER]",
    "viewer": "[VIEWER]",
}
TOPICS = {
    "base": "General",
    "sys": "General",
    "comm": "General",
    "device": "Device",
    "vec": "Vectors",
    "mat": "Matrices",
    "dm": "Grids",
    "ksp": "Linear solvers",
    "pc": "Preconditioners",
    "snes": "Nonlinear solvers",
    "ts": "Time stepping",
    "tao": "Optimisation",
    "sparse": "Matrices",
    "stencil": "Grids",
    "solver": "Linear solvers",
    "auto": "Linear solvers",
    "nonlinear.c": "Nonlinear solvers",
}

OPTIONS_HEAD = """# Options

Made from the code by `make docs`. Options come from the command line, `PETSC_OPTIONS` and
`-options_file FILE`; `-help` lists those that a run reads. An inner solver takes the same options
behind its prefix, as in `-sub_pc_type` or `-mg_levels_ksp_max_it`. A VIEWER is `TYPE:FILE:FORMAT`,
as in `ascii:out.txt`, `binary:x.dat`, `vtk:x.vts` or `png:x.png`.

A few more are described with their subjects: `-pc_fieldsplit_N_fields` in [block systems](fieldsplit.md),
`-mat_mumps_icntl_N` and `-mat_mumps_cntl_N` in [direct solvers](direct.md#mumps), and `-snes_test_jacobian` and
`-npc_snes_type` in [nonlinear solvers](nonlinear.md).
"""

FAST_PATHS_HEAD = """
## Fast paths

Krill chooses its storage formats and fast paths by itself. For tests and measurements,
`-fast_path_NAME 1` forces one wherever it gives the right result, and `-fast_path_NAME 0` turns it
off. These options take no prefix. `KrillFastPathCount` says how often a path was chosen. NAME is one of:

"""

API_HEAD = """# API

Made from the headers in `include/krill` by `make docs`. They also hold the types and constants.
`<krill.h>` includes everything. A function returns a `PetscErrorCode` unless a type is shown.
"""


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def options_page() -> str:
    topics: dict[str, dict[str, str]] = {topic: {} for topic in TOPICS.values()}
    for source in sorted((ROOT / "src").rglob("*.c")):
        topic = next(TOPICS[part.name] for part in (source, *source.parents) if part.name in TOPICS)
        for kind, name, literal in OPTION.findall(source.read_text()):
            text = "".join(re.findall(r'"((?:[^"\\]|\\.)*)"', literal))
            usage = f"{name} {VALUES.get(kind.lower(), 'WORD')}".strip()
            if not any(name in rows for rows in topics.values()):
                topics[topic][name] = f"| `{usage}` | {cell(text)} |\n"
    page = OPTIONS_HEAD
    for topic, rows in topics.items():
        page += f"\n## {topic}\n\n| Option | Meaning |\n|---|---|\n"
        page += "".join(rows[name] for name in sorted(rows))
    names = {name for source in (ROOT / "src").rglob("*.[ch]") for name in FAST_PATH.findall(source.read_text())}
    return page + FAST_PATHS_HEAD + ", ".join(f"`{name}`" for name in sorted(names)) + ".\n"


class Declaration(NamedTuple):
    name: str
    signature: str
    comment: str
    is_callable: bool


def declarations(header: Path) -> list[Declaration]:
    """A header's public functions, variables and function-like macros.

    Krill's own names that end in an underscore are internal. A macro with the name of a function
    only wraps it, and a name that is defined in several branches of an #if is listed once.
    """
    found: dict[str, Declaration] = {}
    for match in DECLARATION.finditer(header.read_text()):
        text = cell((match["function"] or match["macro"]).replace("\\\n", " "))
        text = re.sub(r"^PetscErrorCode\s|\s(PETSC_ATTRIBUTE_FORMAT|__attribute__)\(.*", "", text)
        name = re.findall(r"\w+", re.split(r"[(\[]", text)[0])[-1]
        if name.lower().startswith("krill") and name.endswith("_"):
            continue
        signature = f"#define {text}" if match["macro"] else text
        is_callable = "(" in text or text.split()[0].endswith("Fn")
        found.setdefault(name, Declaration(name, signature, cell(match["comment"] or ""), is_callable))
    return list(found.values())


def headers() -> list[Path]:
    return sorted((ROOT / "include/krill").glob("*.h"))


def api_page() -> str:
    page = API_HEAD
    for header in headers():
        rows = [f"| `{entry.signature}` | {entry.comment} |\n" for entry in declarations(header)]
        if rows:
            page += f"\n## {header.name}\n\n| Declaration | Meaning |\n|---|---|\n" + "".join(rows)
    return page


def main() -> int:
    problems = []
    for header in headers():
        names = [entry.name for entry in declarations(header) if entry.is_callable and not entry.comment]
        if names:
            problems.append(f"include/krill/{header.name}: no comment directly above {', '.join(names)}")
    for name, page in (("options.md", options_page()), ("api.md", api_page())):
        path = ROOT / "docs" / name
        if "--check" not in sys.argv:
            path.write_text(page)
        elif path.read_text() != page:
            problems.append(f"docs/{name} is out of date: run make docs")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
