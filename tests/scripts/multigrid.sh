# shellcheck source=../common.bash
. "$(dirname "$0")/../common.bash"
cavity=("$BUILD/examples/cavity" -pc_type mg -ksp_converged_reason -snes_error_if_not_converged)

# Prints the most iterations that any linear solve took.
most_iterations() {
  run "$1" "${cavity[@]}" "${@:2}"
  awk '/Linear solve converged/ && $NF > most { most = $NF } END { print most }' out
}

square=$(most_iterations 2 -da_grid_x 129 -da_grid_y 129)
((square <= 8)) || fail "$square iterations at 129 x 129"
for grid in '100 100 3' '127 255 4' '1000 37 2' '385 385 2'; do
  read -r nx ny ranks <<<"$grid"
  count=$(most_iterations "$ranks" -da_grid_x "$nx" -da_grid_y "$ny")
  ((2 * count <= 3 * square)) || fail "$count iterations at $nx x $ny, against $square"
done
pass "iterations do not depend on the size or shape of the grid"

count=$(most_iterations 2 -da_refine 5 -lidvelocity 100 -grashof 1e4)
((count <= 10)) || fail "$count iterations on a convective flow"
pass multigrid holds on a convective flow

count=$(most_iterations 7 -da_refine 3 -pc_mg_levels 4)
((count <= 12)) || fail "$count iterations with a coarsest grid of 4 x 4 on 7 ranks"
pass no number of ranks is refused

run 1 "${cavity[@]}" -da_refine 6 -dm_vec_type cuda -device_backend "$DEVICE" -device_strict -log_view
read -r up down < <(tail -n 1 out | sed -E 's/^Copies to device: [0-9]+ \(([0-9]+) bytes\)  to host: [0-9]+ \(([0-9]+) bytes\)$/\1 \2/')
vector=$((193 * 193 * 4 * 8))
((up < 2 * vector && down < 2 * vector)) || fail "$up bytes went up and $down down"
pass the whole solve stays on the device
