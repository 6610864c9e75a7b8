#!/usr/bin/env bash
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"
solve=$BUILD/bin/krill-solve
banner='%%MatrixMarket matrix'

# A zero on the diagonal; the solution is (1, 1/3, 2).
printf '%s\n' "$banner coordinate real general" '3 3 5' '1 2 3' '2 1 1' '2 3 1' '3 2 6' '3 3 4' | gzip >A.mtx.gz
printf '%s\n' "$banner array real general" '3 1' 1 3 10 >b.mtx
for ranks in 1 3; do
  run "$ranks" "$solve" A.mtx.gz -rhs b.mtx -o x.mtx
  printed '3 x 3, 5 entries, not symmetric, 2 zeros on the diagonal'
  awk 'NR == 4 { ok = length($1) >= 18 && ($1 - 1 / 3) ^ 2 < 1e-14 } END { exit !(ok && NR == 5) }' x.mtx ||
    fail "wrong solution: $(cat x.mtx)"
  rm x.mtx
done
run 2 "$solve" A.mtx.gz -mat_type aijcusparse -device_backend "$DEVICE"
printed '^true relative residual'
"$solve" A.mtx.gz -o /dev/stdout >out 2>err || fail "writing to /dev/stdout"
printed '^true relative residual'
printed '^%%MatrixMarket'
pass a system is solved with no options

printf '%s\n' "$banner array real general" '1 2' 3 -4 >row.mtx
run 2 "$solve" row.mtx -info_only
printed '^rows 1 columns 2 sum -1 frobenius 5$'
pass any shape is summarised

printf '%s\n' "$banner coordinate real general" '3 3 2' '1 1 1' '3 3 1' >singular.mtx
refused 'not solved' 2 "$solve" singular.mtx -rhs b.mtx -o x.mtx
[[ ! -e x.mtx ]] || fail 'a failed solve wrote a solution'
refused 'not solved' 1 "$solve" A.mtx.gz -pc_type none -ksp_max_it 1
printf '%s\n' "$banner array real general" '3 1' 1 1 1 >column.mtx
refused 'only a least-squares solution' 2 "$solve" column.mtx -rhs b.mtx
refused 'row.mtx: the file' 2 "$solve" A.mtx.gz -rhs row.mtx
refused 'absent/x.mtx' 1 "$solve" A.mtx.gz -o absent/x.mtx
refused 'Usage' 1 "$solve"
pass failures are explained
