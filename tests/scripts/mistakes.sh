#!/usr/bin/env bash
# Ordinary mistakes end in their message and a non-zero status, even if the codes are ignored.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"
program=$BUILD/tests/mistakes

# Most of the time goes on waiting for other ranks to speak, so the runs overlap.
runs=()
start() {
  mkdir "${#runs[@]}"
  (cd "${#runs[@]}" && refused "$@") &
  runs+=($!)
}

run 3 "$program" none
for codes in check ignore; do
  start 'Column 12 is out of range' 3 "$program" range $codes
  start 'Cannot mix INSERT_VALUES' 3 "$program" mixed $codes
  start 'is not assembled' 3 "$program" unassembled $codes
  start 'was not restored' 3 "$program" unrestored $codes
  start 'must be different vectors' 1 "$program" aliased $codes
  start "Option -ksp_rtol takes a number, not '1,5'" 1 "$program" none $codes -ksp_rtol 1,5
  start '[2] The options prefix -lone_' 3 "$program" lone $codes
  for each in "${runs[@]: -7}"; do
    wait "$each"
  done
done
refused 'Rank 1 went on after an error' 2 "$program" skipped ignore
pass "mistakes are errors whether or not the program checks its codes"

refused 'empty row' 2 "$program" unfinished
echo old >view
refused 'empty row' 1 "$program" failed check -log_timeline view
[[ $(cat view*) == old ]] || fail "an error spoils the old file, or leaves a draft"
pass "an unread failure is told when the program ends by an error, or without PetscFinalize()"
