#!/usr/bin/env bash
# The examples on grids, against published values and a manufactured solution.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"
cavity=$BUILD/examples/cavity

# holds CONDITION: an awk expression.
holds() {
  awk "BEGIN { exit !($1) }" || fail "not true: $1"
}

# value_after WORDS: the number that follows them in the last run's output.
value_after() {
  sed -n "s|.*$1 \([-+.0-9e]*\).*|\1|p" out | tail -n 1
}

# extrapolates PUBLISHED WORDS OPTION...: the scheme is first order, so 2 f(385) - f(193) is compared.
extrapolates() {
  local values=() levels
  for levels in 3 4; do
    run 1 "$cavity" -da_refine 3 -snes_grid_sequence $levels -pc_type mg -report "${@:3}"
    values+=("$(value_after "$2")")
  done
  holds "((2 * ${values[1]} - (${values[0]})) / $1 - 1) ^ 2 < 0.02 ^ 2"
}

extrapolates -0.20581 'at the centre =' -lidvelocity 100 -grashof 0
pass "Ghia, Ghia and Shin 1982 at Re 100"
extrapolates 16.178 'x = 1/2 =' -lidvelocity 0 -prandtl 0.71 -grashof 14084.507
pass "de Vahl Davis 1983 at Ra 1e4"

run 1 "$BUILD/examples/poisson3d" -da_refine 1 -dm_vec_type cuda -device_backend "$DEVICE" -device_strict
coarse=$(value_after error)
run 3 "$BUILD/examples/poisson3d" -da_refine 2
holds "($coarse / $(value_after error) - 4) ^ 2 < 0.2 ^ 2"
pass "the Poisson error is of second order"
