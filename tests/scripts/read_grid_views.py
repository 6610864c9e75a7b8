"""Reads what programs/grid_views.c wrote with VTK's own readers: NAME DIMENSION."""

import sys

from vtkmodules.vtkIOImage import vtkPNGReader  # type: ignore
from vtkmodules.vtkIOXML import vtkXMLStructuredGridReader  # type: ignore


def check_grid(name: str, dimension: int) -> None:
    reader = vtkXMLStructuredGridReader()
    reader.SetFileName(name + ".vts")
    reader.Update()
    grid = reader.GetOutput()
    nx, ny, nz = (13, 7, 5)[:dimension] + (1,) * (3 - dimension)
    assert tuple(grid.GetExtent()) == (0, nx - 1, 0, ny - 1, 0, nz - 1)
    data = grid.GetPointData()
    assert data.GetNumberOfArrays() == 4
    for n in range(nx * ny * nz):
        point = (-1 + n % nx / 4, n // nx % ny / 4, n // nx // ny)
        assert grid.GetPoint(n) == point
        for prefix, factor in ("", 1), ("twice.", 2):
            first = data.GetArray(prefix + 'a<b & "c"').GetValue(n)
            second = data.GetArray(prefix + "field1").GetValue(n)
            assert (first, second) == (factor * point[0], factor * (10 + point[dimension - 1]))


def check_picture(name: str) -> None:
    """The first panel shows x, which is blue on the left and red on the right."""
    reader = vtkPNGReader()
    reader.SetFileName(name + ".png")
    reader.Update()
    image = reader.GetOutput()
    width, height, _ = image.GetDimensions()

    def redness(x: int) -> float:
        red, _, blue = (image.GetScalarComponentAsDouble(x, height // 2, 0, c) for c in range(3))
        return float(red - blue)

    assert redness(width // 25) < -50 and redness(width // 3) > 50


check_grid(sys.argv[1], int(sys.argv[2]))
if int(sys.argv[2]) > 1:
    check_picture(sys.argv[1])
