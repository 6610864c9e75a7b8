# examples/elements.c, and the pieces of `make bench-gpu` on tiny problems. No time is judged.
# shellcheck source=../common.bash
. "$(dirname "$0")/../common.bash"
device=(-mat_type aijcusparse -device_backend "$DEVICE" -device_strict)

is_accurate() {
  awk '/largest error/ { steps++; wrong += !($NF < 1e-6) } END { exit wrong || steps != 2 }' out ||
    fail "the error of the solution"
}

for ranks in 1 3; do
  run $ranks "$BUILD/examples/elements" -n 10
  is_accurate
  run $ranks "$BUILD/examples/elements" -n 10 "${device[@]}"
  is_accurate
done
run 4 "$BUILD/examples/elements" -n 1 "${device[@]}"
is_accurate
pass elements that a kernel assembles are solved, on either side

# For u = z, u . A u is the integral of k. With k = 1 that is the cube's volume.
run 2 "$BUILD/examples/elements" -n 5 -contrast 1 -steps 1 "${device[@]}" -ksp_view_rhs :b -ksp_view_solution :u
paste <(grep -E '^-?[0-9]' b) <(grep -E '^-?[0-9]' u) | awk '{ sum += $1 * $2 } END { exit !((sum - 1) ^ 2 < 1e-9) }' ||
  fail "the energy of u = z"
pass their energy is exact for a linear function

mkdir built
ln -s "$BUILD/examples" built/examples
cp "$BUILD/bench-gpu" built
SMALL=1 PETSC_OPTIONS="-device_backend $DEVICE" built/bench-gpu cavity ilu start patterns poisson elements elasticity >out 2>err ||
  fail "bench-gpu"
printed '^Elasticity'
pass the benchmark for a GPU runs, and its answers are right
