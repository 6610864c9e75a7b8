#!/usr/bin/env bash
# The two examples that march in time: their answers, and that a step stays on the device.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"

device=(-dm_vec_type cuda -device_backend "$DEVICE" -device_strict -log_view)
cavity=("$BUILD/examples/cavity_start" -da_refine 2)
# GMRES makes its vectors when it first needs them, which a short restart brings forward.
basis=(-ksp_gmres_restart 4)
patterns=("$BUILD/examples/gray_scott" -da_grid_x 24 -da_grid_y 24)

# Prints the allocations, the bytes copied, and the iterations of a march of this many steps. An
# explicit stage counts as an iteration.
cost() {
  run 1 "${@:2}" "${device[@]}" -ts_max_steps "$1"
  awk '/^Allocations on/ { allocations = $5 + $NF } /^PCApply / { linear = $2 } /^TSFunctionEval / { stages = $2 }
    /^Copies to device/ { gsub(/\(/, ""); bytes = $5 + $10 }
    END { print allocations, bytes, linear ? linear : stages }' out
}

stays_on_device() {
  local early late
  read -ra early < <(cost 3 "$@")
  read -ra late < <(cost 5 "$@")
  ((late[2] > early[2])) || fail "the later steps of $* did nothing"
  ((late[0] == early[0])) || fail "$((late[0] - early[0])) allocations in two steps of $*"
  ((late[1] - early[1] < 1000 * (late[2] - early[2]))) ||
    fail "$((late[1] - early[1])) bytes copied in $((late[2] - early[2])) iterations of $*"
}

stays_on_device "${patterns[@]}"
stays_on_device "${patterns[@]}" -fast_path_point_in_place 1
stays_on_device "${patterns[@]}" -imex -pc_type mg -ksp_type cg -fast_path_ts_reuse 1
stays_on_device "${cavity[@]}" "${basis[@]}"
stays_on_device "${cavity[@]}" "${basis[@]}" -pc_type mg
pass "a step copies only scalars, and allocates nothing"

# mean OPTION...: the mean of v at t = 20.
mean() {
  run "$@" -ts_max_time 20 -ts_rtol 1e-6 -ts_atol 1e-6
  sed -n 's/^mean of v = //p' out
}
explicit=$(mean 1 "${patterns[@]}")
for other in "$(mean 2 "${patterns[@]}" "${device[@]}")" "$(mean 2 "${patterns[@]}" -imex -pc_type mg)"; do
  awk "BEGIN { exit !($explicit > 1e-3 && ($other / $explicit - 1) ^ 2 < 1e-8) }" || fail "means of $explicit and $other"
done
pass "explicit and IMEX marches grow the same pattern"

centre() {
  sed -n 's/^u.lid at the centre = //p' out
}
run 1 "$BUILD/examples/cavity" -da_refine 2 -lidvelocity 100 -grashof 1e3 -report
steady=$(centre)
run 2 "${cavity[@]}" -pc_type mg -ts_max_time 3 -report
[[ $steady && $(centre) == "$steady" ]] || fail "the march does not end in the steady flow, $steady"
pass "the cavity settles into its steady flow"
