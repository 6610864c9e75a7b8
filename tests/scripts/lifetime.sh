#!/usr/bin/env bash
# Starting, options, errors and ending, as seen from outside the process.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"
program=$BUILD/tests/lifetime
cavity=$BUILD/examples/cavity

run 3 "$program" inside_mpi
printed '^rank 2, time 1: sum 2, 0 1$'
printed '^rank 1, time 1: sum 1, 0 1$'
printed '^VecNorm +1 '
pass "a program that owns MPI runs the library twice on sub-communicators"

run 3 "$program" outsider
printed '^sum 3$'
pass "ranks may wait long for one outside PETSC_COMM_WORLD"

echo '-cells 3' >file
PETSC_OPTIONS='-cells 2' run 3 "$program" print -for_rank_one
printed '^Krill .*: cells 2$'
printed '^<0><1><2>$'
[[ ! -s err ]] || fail "an option that one rank reads is called unused"
PETSC_OPTIONS='-cells 2' run 2 "$program" print -options_file file -help
printed '^The help text'
printed '^  -cells <8>: How many cells$'
printed 'cells 3$'
echo '-cells 4' >.petscrc
run 2 "$program" print
printed 'cells 4$'
run 1 "$program" print -skip_petscrc
printed 'cells 8$'
rm .petscrc
run 1 "$program" list -spare 1
printed '^-spare 1$'
printed '^Option left: name:-spare value: 1$'
run 1 "$program" list
printed '^#No PETSc Option Table entries$'
run 1 "$program" print -options_left -spare -version -info
printed '^There is one unused database option'
printed '^Krill [0-9.]+, with the API of PETSc [0-9.]+$'
printed '^\[0\] print_things\(\): on the side$'
pass "options come from the environment, files and the command line"

run 2 "$cavity" -ksp_rtlo 1e-3 -pc_type mg -da_refine 2 -mg_level_ksp_max_it 3 -nothing_like_it -nox
grep -q 'option -ksp_rtlo was not used. Did you mean -ksp_rtol?' err || fail "no suggestion"
grep -q 'Did you mean -mg_levels_ksp_max_it?' err || fail "no suggestion with a prefix"
grep -q 'option -nothing_like_it was not used.$' err || fail "an unknown option passes"
(($(wc -l <err) == 3)) || fail "more is said than that"
run 1 "$cavity" ksp_type bcgs $'\xe2\x80\x93'pc_type none input_file
grep -q 'word ksp_type .* Did you mean -ksp_type?' err || fail "a missing hyphen passes"
grep -q 'Did you mean -pc_type?' err || fail "a typographic dash passes"
(($(wc -l <err) == 2)) || fail "the program's own argument is questioned"
run 1 "$program" nothing -pc_type mg
grep -q 'Does the program call KSPSetFromOptions' err || fail "a missing call is not suspected"
run 1 "$program" late -cells=3
grep -q 'Put a space, not =' err || fail "an equals sign passes"
grep -q 'It was set after it had been looked for' err || fail "a late option passes"
refused 'Option -ksp_rtol needs a value' 2 "$cavity" -ksp_rtol -snes_monitor
refused 'The nearest that Krill has is gamg' 1 "$cavity" -pc_type bddc
pass "misspelt, valueless and foreign options are reported"

refused '[2] The planned failure' 3 "$program" one_fails
grep -A1 'in fail_on() at .*lifetime.c:[0-9]' err | grep -q 'in main()' || fail "no traceback"
refused '[1] The planned failure' 2 "$program" one_fails_for_all
refused '[0] The planned failure' 4 "$program" all_fail
(($(grep -c 'The planned failure' err) < 4)) || fail "every rank repeats the message"
refused '[0] The planned failure' 1 "$program" all_fail -on_error_abort
pass "an error on one rank or on all is told and ends the job"

refused 'wait for each other in different collective calls' 2 "$program" disagree
[[ $(grep -c -e '^.0.   in VecNorm()' -e '^.1.   in VecScatterEnd()' err) == 2 ]] || fail "the calls are not named"
refused 'Rank 1 has called PetscFinalize() while other ranks wait' 3 "$program" one_leaves
refused 'between PetscInitialize() and PetscFinalize()' 1 "$program" too_early
refused 'needs a PetscInitialize() before it' 1 "$program" twice
refused 'MPI has ended and cannot start again' 1 "$program" again
refused 'before MPI_Finalize()' 1 "$program" mpi_first
refused 'Out of memory: asked for' 1 "$program" memory
if ! nm -D "$BUILD/lib/libkrill.so" | grep -E '__asan_init|cuda' >/dev/null; then
  OPENBLAS_NUM_THREADS=1 refused 'OpenBLAS needs' 1 prlimit --as=160000000 "$cavity" -pc_type lu -da_refine 2
fi
pass "leaving early, starting late and running out of memory are errors"

# alone NAME=VALUE... PROGRAM...: runs it without a launcher, but with a launcher's variables.
alone() {
  env "$@" >out 2>err
}
for variable in PMI_SIZE OMPI_COMM_WORLD_SIZE SLURM_STEP_NUM_TASKS; do
  ! alone $variable=4 "$program" || fail "unconnected copies run with $variable"
  grep -qF "started 4 copies ($variable) that MPI has not connected" err || fail "no cause is given"
done
! alone PMI_SIZE=4 sh -c "\"\$0\" && true" "$program" || fail "a shell hides unconnected copies"
! alone PMI_SIZE=4 "$program" inside_mpi || fail "MPI_Init() hides unconnected copies"
alone SLURM_NTASKS=4 SLURM_NPROCS=4 "$program" || fail "a serial run in a batch script is refused"
alone SLURM_STEP_NUM_TASKS=4 "$program" on_its_own || fail "a run on MPI_COMM_SELF is refused"
SLURM_STEP_NUM_TASKS=4 run 1 "$program"
if "$MPIEXEC" --version | grep -q HYDRA; then
  CHILD=$program run 2 "$program" start_child
fi
pass "copies that a launcher has not connected are refused, and serial runs are not"

for type in lu cholesky; do
  run 1 "$BUILD/tests/process" -pc_type $type -pc_factor_mat_ordering_type metisnd
  printed '^signals passed on: [01]$'
done
run 1 "$BUILD/tests/process" -pc_type jacobi -vec_type cuda -mat_type aijcusparse -device_backend "$DEVICE"
pass "random numbers, signal handlers, threads and malloc are left as they were"

if command -v script >/dev/null; then
  SHELL=$BASH script -qec "$(printf '%q ' "$MPIEXEC" -n 2 "$program" slow -pc_type none)" /dev/null >out
  printed 'KSP iteration [0-9], residual .*, [0-9]+ s'
  SHELL=$BASH script -qec "$(printf '%q ' "$MPIEXEC" -n 2 "$program" slow -pc_type none) 2>&1 | cat" /dev/null >out
  [[ ! -s out ]] || fail "progress is written into a pipe"
  pass "a long solve shows its progress on a terminal, and only there"
fi
