#!/usr/bin/env bash
# What a nonlinear solve prints, and how its failure reaches the user.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"
bratu=$BUILD/examples/nonlinear

# The exact peak is 2 ln cosh(t/4), where t = sqrt(2 lambda) cosh(t/4): 0.140539 at lambda = 1.
run 2 "$bratu" -da_refine 3 -snes_monitor_short -snes_converged_reason -snes_view_solution ascii:u.txt
printed 'u\(1/2\) = 0\.14054'
printed '^  0 SNES Function norm 6\.2377[0-9]+e-02'
printed '^  Nonlinear solve converged due to CONVERGED_FNORM_RELATIVE iterations 3'
grep -q '^0\.14053' u.txt || fail "no solution in the file"
pass "the example finds the exact solution"

run 1 "$bratu" -snes_test_jacobian -snes_linesearch_monitor -snes_grid_sequence 1 -snes_monitor
printed '^    0 SNES Function norm'
printed '_F = (0\.|[0-9.]+e-(09|[1-9].)),'
printed 'Line search: lambda=1\.'
run 1 "$bratu" -snes_type ngmres -npc_snes_type fas -da_refine 1 -npc_fas_levels_snes_type ngs -snes_view
printed 'SNES Object: \(npc_fas_coarse_\)'
pass "monitors and views"

refused 'there may be no solution' 2 "$bratu" -lambda 4
refused 'did not converge' 2 "$bratu" -lambda 4 -snes_type auto
run 2 "$bratu" -lambda 4 -snes_converged_reason
printed 'did not converge due to DIVERGED_'
run 2 "$bratu" -snes_max_it 1
pass "a failure that the program never reads ends it with a message"

run 2 "$BUILD/examples/nonlinear" -snes_type ksponly -mat_is_symmetric
[[ $(grep Matrix out) == $'Matrix is symmetric (tolerance 0.)\nMatrix is not symmetric (tolerance 0.)' ]] ||
  fail "-mat_is_symmetric on the new matrix, then on the Jacobian"
run 2 "$BUILD/examples/nonlinear" -snes_type ksponly -mat_is_symmetric 33 -mat_view
printed 'row 1: .*\(2, -32\.\)'
! grep 'not symmetric' out || fail "the tolerance was ignored"
pass options that show a matrix see a differenced Jacobian

run 1 "$BUILD/examples/nonlinear" -{ksp,snes}_converged_reason{,_view_cancel} -ksp_view \
  -ksp_orthogonalization cgs -ksp_orthogonalization_cgs_refinement_type refine_always
printed 'one step of iterative refinement'
! grep -e 'converged due' -e 'not used' out err || fail "the reasons were not cancelled"
run 1 "$BUILD/examples/nonlinear" -ksp_orthogonalization mgs -ksp_view
printed '[Mm]odified Gram-Schmidt'
pass the newer spellings of options act
