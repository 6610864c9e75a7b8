#!/usr/bin/env bash
# What a linear solve prints, and how a failure that nobody reads ends the program.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"
solve=$BUILD/tests/careless_solve

refused 'pivot' 2 "$solve" -diagonal 0
refused 'Try -pc_type auto' 1 "$solve" -ksp_type richardson -pc_type none
refused 'Krill: 3 more solves failed.' 2 "$solve" -diagonal 0 -solves 8
(($(grep -c pivot err) == 5)) || fail "not five failures are told in full"
pass an unread failure ends the program

run 2 "$solve" -diagonal 0 -ksp_converged_reason
printed '^  Linear solve did not converge due to DIVERGED_PC_FAILED iterations 0$'
run 2 "$solve" -pc_type none -ksp_max_it 2
[[ ! -s err ]] || fail "a message about the user's own limit"
pass a printed reason and a chosen limit are exempt

run 2 "$solve" -ksp_type cg -pc_type jacobi -ksp_monitor -ksp_monitor_true_residual \
  -ksp_monitor_singular_value -ksp_converged_reason -ksp_view_final_residual -ksp_view
printed '^  0 KSP Residual norm 2.236067977500e\+00$'
printed '^  0 KSP preconditioned resid norm 2.236067977500e\+00 true resid norm 4.472135955000e\+00 '
printed '^  1 KSP Residual norm .* % max 5.000000000000e-02 min '
printed '^  Linear solve converged due to CONVERGED_[AR]TOL iterations 10$'
printed '^KSP final norm of residual '
printed '^  tolerances: relative=1e-05, absolute=1e-50, divergence=10000\.$'
pass monitors and views

run 3 "$solve" -pc_bjacobi_blocks 2 -sub_pc_type jacobi -ksp_view
printed '^    KSP Object: \(sub_\) 2 MPI processes$'
run 2 "$solve" -diagonal 0 -pc_type auto -ksp_view
printed 'chose, because .*: -ksp_type gmres .*-pc_type lu$'
pass inner solvers are viewed
