"""Checks that a series of programs/march.c has frames at these times: FILE TIME..."""

import sys
from pathlib import Path
from xml.etree import ElementTree


def check_vtk(index: Path, times: list[str]) -> None:
    from vtkmodules.vtkIOXML import vtkXMLStructuredGridReader  # type: ignore

    frames = ElementTree.parse(index).findall("Collection/DataSet")
    assert [frame.attrib["timestep"] for frame in frames] == times
    for frame in frames:
        reader = vtkXMLStructuredGridReader()
        reader.SetFileName(str(index.parent / frame.attrib["file"]))
        reader.Update()
        grid = reader.GetOutput()
        assert grid.GetNumberOfPoints() == 25
        assert [grid.GetPointData().GetArrayName(k) for k in range(2)] == ["state.u", "state.v"]


def check_hdf5(path: Path, times: list[str]) -> None:
    import h5py  # type: ignore

    assert [time.attrib["Value"] for time in ElementTree.parse(f"{path}.xmf").iter("Time")] == times
    with h5py.File(path) as file:
        assert list(file["time"][:, 0]) == [float(time) for time in times]
        assert file["state"].shape == (len(times), 5, 5, 2)
        assert list(file["state"][0, 0, :, 0]) == [1 + i / 5 for i in range(5)]
        assert file["state"][:].min() > 0


name = Path(sys.argv[1])
(check_hdf5 if name.suffix == ".h5" else check_vtk)(name, sys.argv[2:])
