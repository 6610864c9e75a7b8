# What a run says when its options name a package: MUMPS, or one for which Krill's own stands in.
# shellcheck source=../common.bash
. "$(dirname "$0")/../common.bash"
solve=$BUILD/tests/careless_solve
lu=(-ksp_type preonly -pc_type lu -ksp_view -ksp_converged_reason -pc_factor_mat_solver_type)

# stands_in OURS THEIRS UNUSED_OPTION: what the last run must have said.
stands_in() {
  printed 'converged due to'
  printed "Krill's $1 stands in for $2"
  [[ $(grep -c "its own $1 stands in for $2" err) == 1 ]] || fail "not one notice on $2"
  grep -qF -- "$3" err || fail "$3 is not reported as unused"
}

run 2 "$solve" -solves 3 "${lu[@]}" superlu_dist -mat_superlu_dist_equil 0
stands_in lu superlu_dist -mat_superlu_dist_equil
run 2 "$solve" -solves 3 -pc_type hypre -pc_hypre_type boomeramg -pc_hypre_boomeramg_P_max 4 -ksp_view -ksp_converged_reason
stands_in gamg hypre -pc_hypre_boomeramg_P_max
pass a stand-in gives one notice, and leaves the options of the package unused

run 2 "$solve" "${lu[@]}" mumps -mat_mumps_icntl_14 50
if ! grep -q "^ *MUMPS LDL'" out; then
  stands_in lu mumps -mat_mumps_icntl_14
  grep -qF -- --with-mumps err || fail "the flag that adds MUMPS is not named"
  pass a missing MUMPS is named with its flag
  exit
fi
[[ ! -s err ]] || fail "a message from a solve with MUMPS"
LD_DEBUG=files run 2 "$solve" -pc_type lu
! grep -q libdmumps err || fail "a program that does not use MUMPS loads it"
LD_DEBUG=files run 1 "$solve" "${lu[@]}" mumps
grep -q libdmumps err || fail "the loader does not show MUMPS"
pass MUMPS takes its options, and is loaded only when it is used
