"""The files of programs/hdf5_series.c through h5py: check or write, then FILE DIMENSION POWER STEPS."""

import sys
from typing import Any
from xml.etree import ElementTree

import h5py  # type: ignore
import numpy  # type: ignore

action, path = sys.argv[1:3]
dimension, power, steps = map(int, sys.argv[3:6])
axes = [numpy.linspace(*axis) ** power for axis in ((1, 4, 13), (0, 1.5, 7), (0, 4, 5))]
axes[dimension:] = [numpy.zeros(1)] * (3 - dimension)
points = numpy.stack(numpy.meshgrid(*axes[::-1], indexing="ij")[::-1], axis=-1)
fields = numpy.array(
    [numpy.stack([s + points[..., 0], s * points[..., dimension - 1]], -1) for s in range(steps)]
)
series = fields.reshape(steps, *fields.shape[4 - dimension :])


def evaluate(item: Any) -> Any:
    """The array that an XDMF DataItem stands for."""
    if item.get("ItemType") == "HyperSlab":
        start, stride, count = evaluate(item[0]).astype(int)
        values = evaluate(item[1])[tuple(map(slice, start, start + count, stride))]
    elif item.get("Format") == "HDF":
        name, dataset = item.text.split(":")
        with h5py.File(name) as source:
            values = source[dataset][: int(item.get("Dimensions").split()[0])]
    else:
        values = numpy.array(item.text.split(), float)
    return values.reshape(*map(int, item.get("Dimensions").split()))


def check_index() -> None:
    grids: list[Any] = ElementTree.parse(path + ".xmf").findall("Domain/Grid/Grid")
    assert [float(grid.find("Time").get("Value")) for grid in grids] == list(range(steps))
    for grid, expected in zip(grids, fields):
        first, second = grid.findall("Attribute")
        assert first.get("Name") == 'u.a<b & "c"'
        assert (evaluate(first[0]) == expected[..., 0]).all()
        assert (evaluate(second[0]) == expected[..., 1]).all()
        geometry = [evaluate(item) for item in grid.find("Geometry")]
        if power == 1:
            indices = numpy.moveaxis(numpy.indices(points.shape[:3]), 0, -1)
            geometry = [(geometry[0] + geometry[1] * indices)[..., ::-1]]
        assert (geometry[0] == points).all()


if action == "write":
    with h5py.File(path, "w") as file:
        written = file.create_dataset("flow/u", data=series, dtype=">f4", compression="gzip")
        written.attrs.update(timestepping=True, unit="K")
else:
    with h5py.File(path) as file:
        assert numpy.array_equal(file["flow/u"], series)
        assert file["flow/u"].attrs["timestepping"] == 1
    check_index()
