"""Checks that a .pvd index lists these times, and that VTK reads its frames: INDEX TIME..."""

import sys
from pathlib import Path
from xml.etree import ElementTree

from vtkmodules.vtkIOXML import vtkXMLStructuredGridReader  # type: ignore

index = Path(sys.argv[1])
frames = ElementTree.parse(index).findall("Collection/DataSet")
assert [frame.attrib["timestep"] for frame in frames] == sys.argv[2:]
for frame in frames:
    reader = vtkXMLStructuredGridReader()
    reader.SetFileName(str(index.parent / frame.attrib["file"]))
    reader.Update()
    grid = reader.GetOutput()
    assert grid.GetNumberOfPoints() == 25
    assert [grid.GetPointData().GetArrayName(k) for k in range(2)] == ["state.u", "state.v"]
