# examples/partition.c.
# shellcheck source=../common.bash
. "$(dirname "$0")/../common.bash"

error() {
  awk '/largest error/ { print $NF }' out
}

run 1 "$BUILD/examples/partition" -n 8
coarse=$(error)
run 1 "$BUILD/examples/partition" -n 16
fine=$(error)
awk -v a="$coarse" -v b="$fine" 'BEGIN { exit !(b < 1e-3 && a > 3 * b) }' || fail "errors of $coarse and $fine"
pass the error on an unstructured mesh falls as the square of its spacing

run 3 "$BUILD/examples/partition"
[[ $(error) == "$fine" ]] || fail "another error on 3 ranks"
awk '/^as read/ { before = $3 } /^partitioned/ { after = $2 } END { exit !(after > 0 && 20 * after < before) }' out ||
  fail "the partition"
run 2 "$BUILD/examples/partition" -mat_type aijcusparse -vec_type cuda -device_backend "$DEVICE" -mat_partitioning_type chaco
[[ $(error) == "$fine" ]] || fail "another error on the device"
[[ $(grep -c 'no chaco, so METIS' err) == 1 ]] || fail "the notice of the stand-in"
pass a partition keeps the answer, and leaves few triangles that need other ranks
