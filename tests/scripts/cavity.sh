#!/usr/bin/env bash
# The driven cavity from end to end, against the figures that PETSc prints.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"
cavity=$BUILD/examples/cavity
watch=(-snes_monitor -ksp_monitor -ksp_converged_reason)

# iterations_near FIRST SECOND: the two linear solves took these counts, within 2%.
iterations_near() {
  awk -v want="$*" 'BEGIN { split(want, count) }
    /Linear solve converged/ { solves++; gap = $NF / count[solves] - 1; bad += gap > 0.02 || gap < -0.02 }
    END { exit bad || solves != 2 }' out || fail "linear iterations are not near $*"
}

# first_norms RANKS
first_norms() {
  local norms=(9.1585 2.6338 1.7214)
  (($1 == 1)) || norms=(9.1449 2.5937 1.6698)
  printed '0 SNES Function norm 1\.0360[0-9]*e-02'
  for step in 0 1 2; do
    printed " $step KSP Residual norm ${norms[step]}[0-9]*e-02"
  done
}

run 1 "$cavity" -da_refine 5 "${watch[@]}"
first_norms 1
iterations_near 208 360
run 2 "$cavity" -da_refine 5 "${watch[@]}"
iterations_near 251 366
run 4 "$cavity" -da_refine 5 "${watch[@]}" -snes_view -log_view
first_norms 4
iterations_near 270 385
printed 'Number of SNES iterations = 2'
printed 'type: newtonls'
printed '^SNESSolve '
pass "residual norms and iteration counts on the host"

for spelling in '-mat_type aijcusparse -vec_type cuda' '-dm_vec_type cuda' '-dm_mat_type aijcusparse' \
  '-vec_type cuda -dm_mat_type aijcusparse'; do
  for ranks in 1 4; do
    # shellcheck disable=SC2086
    run "$ranks" "$cavity" -da_refine 5 "${watch[@]}" $spelling -device_backend "$DEVICE" -device_strict \
      -snes_max_it 1 -ksp_rtol 0.1 -snes_view
    first_norms "$ranks"
    printed 'type: (seq|mpi)aijcusparse'
  done
done
pass "residual norms on the device under every spelling"

centre='centre: u = -13\.10845[0-9]*, v = 6\.31336[0-9]*, omega = -35\.49298[0-9]*, T = 0\.709123'
flow=(-lidvelocity 100 -grashof 1e3 -report -snes_rtol 1e-12)
run 2 "$cavity" -da_refine 5 "${flow[@]}" -pc_type mg
printed "$centre"
run 2 "$cavity" -da_refine 2 -snes_grid_sequence 3 "${flow[@]}" -pc_type mg
printed "$centre"
run 3 "$cavity" -da_refine 5 "${flow[@]}" -snes_type auto
printed "$centre"
pass "centre values"

for grashof in 5e4 1e5 1e6; do
  run 2 "$cavity" -da_refine 4 -lidvelocity 100 -grashof "$grashof" -snes_type auto -snes_converged_reason
  printed 'converged due to CONVERGED_FNORM_RELATIVE'
done
pass "auto solves the cavities on which Newton's method fails"
