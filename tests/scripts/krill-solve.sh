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

# Steel between two prescribed displacements: |b - A x| / |b| cannot reach 1e-8, yet x is exact.
awk -v banner="$banner" 'BEGIN {
  n = 50; print banner " coordinate real general"; print n, n, 3 * n - 4; print 1, 1, 1; print n, n, 1
  for (i = 2; i < n; i++) { print i, i - 1, -2.1e11; print i, i, 4.2e11; print i, i + 1, -2.1e11 }
}' >rod.mtx
printf '%s\n' "$banner coordinate real general" '50 1 1' '50 1 0.001' >pull.mtx
for options in '' '-pc_type lu' '-ksp_type preonly -pc_type lu' '-ksp_gmres_restart 60 -pc_type jacobi'; do
  # shellcheck disable=SC2086
  run 2 "$solve" rod.mtx pull.mtx -o x.mtx $options
  estimate=$(awk '/^estimated error/ { print $3 }' out)
  awk -v estimate="$estimate" 'NR > 2 { gap = $1 / 0.001 - (NR - 3) / 49; worst = gap ^ 2 > worst ? gap ^ 2 : worst }
    END { worst = sqrt(worst); exit !(worst < 1e-5 && worst < 30 * estimate && estimate < 30 * worst + 1e-13) }' x.mtx ||
    fail "the error with '$options' is not near its estimate, $estimate"
  rm x.mtx
done
pass the verdict holds in SI units, and the error is estimated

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

for words in 'A.mtx.gz b.mtx -o x.mtx' '-o x.mtx -pc_type lu A.mtx.gz -ksp_rtol 1e-9 b.mtx'; do
  # shellcheck disable=SC2086
  run 2 "$solve" $words
  printed '^rhs +b.mtx$'
  awk 'END { exit !(($1 - 2) ^ 2 < 1e-14) }' x.mtx || fail "b.mtx was not used: $(cat x.mtx)"
  rm x.mtx
done
run 1 "$solve" A.mtx.gz b.mtx -ksp_view_mat binary:A.bin -ksp_view_rhs binary:b.bin
cat A.bin b.bin >Ab.bin
cat b.bin A.bin >bA.bin
for words in Ab.bin bA.bin 'Ab.bin -rhs Ab.bin' 'A.bin b.bin' 'A.mtx.gz Ab.bin'; do
  # shellcheck disable=SC2086
  run 2 "$solve" $words -o x.mtx
  awk 'END { exit !(($1 - 2) ^ 2 < 1e-14) }' x.mtx || fail "wrong solution from $words"
  rm x.mtx
done
run 1 "$solve" A.bin
printed '^rhs +A times ones$'
refused 'is a matrix, not a vector' 1 "$solve" A.bin A.bin
pass b comes from a second file, or from the binary file of A

echo '-ksp_rtl 1e-10' >options
for words in '-b b.mtx' '--rhs b.mtx' '-ksp_rtl 1e-10' -ksp_rtol=1e-10 '-subb_pc_type lu' \
  '-sub_pc_typ lu' '-snes_type auto' '-options_file options'; do
  # shellcheck disable=SC2086
  refused 'unknown option' 2 "$solve" A.mtx.gz $words -o x.mtx
  [[ ! -s out && ! -e x.mtx ]] || fail "$words was refused too late"
done
refused "Unexpected word 'x.mtx'" 2 "$solve" A.mtx.gz b.mtx x.mtx
refused "Unexpected word 'b.mtx'" 1 "$solve" A.mtx.gz b.mtx -rhs b.mtx
printf '%s\n' "$banner coordinate real general" '2 2 4' '1 1 4' '1 2 1' '2 1 1' '2 2 3' >spd.mtx
PETSC_OPTIONS=-another_programs run 1 "$solve" spd.mtx -ksp_gmres_restart 50 -mg_levels_1_ksp_type cg
run 1 "$solve" spd.mtx -pc_type fieldsplit -pc_fieldsplit_block_size 2 -pc_fieldsplit_0_fields 0 \
  -pc_fieldsplit_1_fields 1 -fieldsplit_1_pc_type asm -fieldsplit_1_sub_pc_type lu -ksp_view
printed 'type: lu'
pass unknown words and options are refused before any work

for words in '-pc_type telescope -telescope_pc_type lu' '-pc_type composite -pc_composite_pcs jacobi,sor -sub_1_pc_sor_omega 1.1' \
  '-pc_type lu -pc_factor_mat_solver_type mumps -mat_mumps_icntl_24 1' '-fieldsplit_1_lsc_pc_type lu'; do
  # shellcheck disable=SC2086
  run 1 "$solve" spd.mtx $words
done
pass the options of every inner solver are known
