#!/usr/bin/env bash
# VTK files and pictures of grid vectors.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"
program=$BUILD/tests/grid_views
python=${VTK_PYTHON:-/usr/bin/python3}

for dimension in 1 2 3; do
  for kind in vtk:%s.vts png:%s.png; do
    run 1 "$program" -dimension $dimension -view "${kind/\%s/one$dimension}"
    run 4 "$program" -dimension $dimension -view "${kind/\%s/four}" -dm_vec_type cuda -device_backend "$DEVICE"
    cmp "one$dimension.${kind##*.}" "four.${kind##*.}" || fail "$kind depends on the ranks"
  done
done
pass "files do not depend on ranks or placement"

if "$python" -c 'import vtkmodules' 2>/dev/null; then
  for dimension in 1 2 3; do
    "$python" "$(dirname "$0")/read_grid_views.py" one$dimension $dimension || fail "VTK's reading in $dimension-D"
  done
  pass VTK reads the files
elif [[ -n ${CI:-} ]]; then
  fail "$python has no VTK: install python3-vtk9"
else
  echo "skipped: reading the files needs python3-vtk9"
fi

run 2 "$program" -view ascii -dm_view
printed '^Processor \[1\] M 13 N 7 m 2 n 1 w 2 s 0$'
printed '^X range of indices: 7 13, Y range of indices: 0 7$'
run 2 "$program" -view ascii
grep -v '^Process\|^Vec\|type' out >two
run 1 "$program" -view ascii
grep -v '^Vec\|type' out | cmp - two || fail "the text is not in natural order"
pass "text views"

refused missing/x.vts 2 "$program" -view vtk:missing/x.vts
refused missing/x.png 2 "$program" -view png:missing/x.png
echo old >x.vtu
refused 'must end in .vts' 2 "$program" -view vtk:x.vtu
[[ $(<x.vtu) == old ]] || fail "a refused write changed the old file"
pass "unwritable files are errors"
