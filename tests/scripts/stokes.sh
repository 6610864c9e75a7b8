#!/usr/bin/env bash
# The Stokes example: fieldsplit on a nest, whose error falls with the square of the cell size.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"

run 1 "$BUILD/examples/stokes" -n 16
printed 'velocity error 3\.99e-02'
run 3 "$BUILD/examples/stokes" -n 32
printed 'Iterations [1-4]?[0-9], velocity error 1\.01e-02'
pass stokes_converges_at_second_order

run 2 "$BUILD/examples/stokes" -n 16 -mat_type aijcusparse -device_backend "$DEVICE" -device_strict -ksp_view
printed 'velocity error 3\.99e-02'
printed 'Schur preconditioner, factorization UPPER'
pass stokes_runs_on_the_device
