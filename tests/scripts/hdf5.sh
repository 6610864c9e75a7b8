#!/usr/bin/env bash
# HDF5 files and their XDMF index, as h5py reads and writes them.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"
program=$BUILD/tests/hdf5_series
python=${H5PY_PYTHON:-/usr/bin/python3}

if ! grep -q KRILL_HAVE_HDF5 "$BUILD/include/krillconf.h" || ! "$python" -c 'import h5py' 2>/dev/null; then
  [[ ! ${CI:-} ]] || fail "HDF5 or python3-h5py is missing"
  echo "skipped: this needs --with-hdf5 and python3-h5py"
  exit
fi

h5py() {
  "$python" "$(dirname "$0")/hdf5_series.py" "$@" || fail "h5py: $*"
}

for dimension in 1 2 3; do
  run $((dimension + 1)) "$program" -dimension $dimension -dm_vec_type cuda -device_backend "$DEVICE"
  h5py check series.h5 $dimension 1 3
done
run 4 "$program" -stretch -file 'a&b.h5'
run 1 "$program" -stretch -file 'a&b.h5' -first 2 -last 4
h5py check 'a&b.h5' 2 2 5
pass "h5py reads series, and their index is right, also after a second run"

h5py write theirs.h5 3 1 3
run 3 "$program" -read -dimension 3 -file theirs.h5
printed '^unit K$'
refused 'theirs.h5: the dataset /flow/u has the shape 5 x 7 x 13 x 2' 2 "$program" -read -file theirs.h5
pass "h5py's files are read"

refused 'The program fails' 2 "$program" -fail_at 0
h5py check series.h5 3 1 3
refused 'The program fails' 2 "$program" -fail_at 2
h5py check series.h5 2 1 2
pass "a run that fails keeps the old file, or the steps that it wrote"
