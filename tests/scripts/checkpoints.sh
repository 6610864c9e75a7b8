#!/usr/bin/env bash
# Checkpoints of whole processes: signals, full disks, other ranks, bad files, and output files.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"
here=$(dirname "$0")
program=$BUILD/tests/march
python=${VTK_PYTHON:-/usr/bin/python3}
method=(-ts_type cn -ts_adapt_type basic -snes_rtol 1e-13 -ksp_rtol 1e-13)

# ends_like FILE: the last run printed the same last line.
ends_like() {
  [[ $(tail -n 1 out) == "$(tail -n 1 "$1")" ]] || fail "the run did not end as $(tail -n 1 "$1")"
}

# is_of_step STEP FILE
is_of_step() {
  grep -aqx "steps: $1" "$2" || fail "$2 is not of step $1"
}

run 1 "$program" "${method[@]}"
mv out whole

refused 'saved step' 2 "$program" "${method[@]}" -ts_checkpoint saved -at 2 -signal "$(kill -l TERM)"
run 3 "$program" "${method[@]}" -ts_restart saved -dm_vec_type cuda -device_backend "$DEVICE"
ends_like whole
pass SIGTERM to one rank saves the march, which goes on with other ranks

for signal in USR1 TERM; do
  run 1 "$program" "${method[@]}" -ts_checkpoint saved -ts_checkpoint_final 0 -at 1 \
    -signal "$(kill -l $signal)" -own_handler
  printed handled
  ends_like whole
  is_of_step 1 saved
done
pass the handlers of the program still run

"$MPIEXEC" -n 2 "$program" -ts_checkpoint launcher -wait -at 2 -ts_max_time 100 >out 2>err &
until [[ -e ready ]] || ! kill -0 $!; do sleep 0.05; done
kill -TERM $!
wait $! || true
[[ -e launcher ]] || fail "SIGTERM to the launcher left no checkpoint"
pass SIGTERM to the launcher saves the march

for bytes in 1 1000; do
  refused 'was not saved' 2 "$program" "${method[@]}" -ts_checkpoint saved -ts_checkpoint_interval 2 \
    -at 5 -file_limit $bytes
  ends_like whole
  is_of_step 4 saved
  [[ ! -e saved.part ]] || fail "a draft is left"
done
"$MPIEXEC" -n 1 "$program" "${method[@]}" -ts_checkpoint saved -ts_checkpoint_interval 2 \
  -at 7 -file_limit 1000 -limit_kills >out 2>err && fail "no kill"
is_of_step 6 saved
run 1 "$program" "${method[@]}" -ts_restart saved -ts_checkpoint saved
ends_like whole
! compgen -G 'saved*.part*' >/dev/null || fail "the draft of a killed run is left"
pass a full disk or a kill in a write leaves the last checkpoint

run 1 "$program" "${method[@]}" -ts_restart "$here/../data/checkpoint-1"
ends_like whole
pass a file of version 1 is read

refused "another grid. The file has '5 x 5 points, dof 2', and this run has '6 x 5" 2 \
  "$program" "${method[@]}" -ts_restart saved -da_grid_x 6
refused 'another method' 1 "$program" -ts_type beuler -ts_restart saved
run 1 "$program" -ts_type beuler -ts_restart saved -ts_restart_solution_only -ts_max_time 1.125
printed 'time 1.125'
head -c -1 saved >bad
refused truncated 2 "$program" "${method[@]}" -ts_restart bad
sed 's/^time: 1/time: 2/' saved >bad
refused checksum 1 "$program" "${method[@]}" -ts_restart bad
sed '1s/1$/2/' saved >bad
refused 'version 2' 1 "$program" "${method[@]}" -ts_restart bad
refused 'not a file that -ts_checkpoint has written' 1 "$program" -ts_restart whole
refused missing 1 "$program" -ts_restart missing
refused 'Cannot write the checkpoint missing/saved' 2 "$program" -ts_checkpoint missing/saved
refused 'Call TSSolve()' 1 "$program" -ts_checkpoint saved -own_loop
pass bad files and names are refused

run 1 "$program" -ts_time_step 0.03125 -solves 4
mv out whole
refused 'saved step' 1 "$program" -ts_time_step 0.03125 -solves 4 -ts_checkpoint job -ts_restart job \
  -ts_restart_optional -at 17 -signal "$(kill -l TERM)"
for skips in 0 1; do
  run 1 "$program" -solves 4 -ts_restart job -ts_restart_skip_solves $skips
  ends_like whole
done
refused 'was not used' 1 "$program" -solves 2 -ts_restart job
run 1 "$program" -solves 4 -ts_restart job -ts_time_step 0.015625
printed '^step 47 time 1. '
pass a restart finds its solve, and its step size unless another is asked for

# outputs FOLDER KIND: the options that write the solution there.
outputs() {
  mkdir -p "$1"
  output=(-ts_monitor_solution_vtk "$1/u-%03d.vts" -ts_monitor_solution_vtk_interval 2
    -ts_monitor_solution "${2/:/:$1/}" -ts_monitor ":$1/steps.log" -ts_max_steps 9)
}
for kind in binary:u.bin png:u.png; do
  outputs one $kind
  run 1 "$program" "${output[@]}"
  outputs two $kind
  "$MPIEXEC" -n 2 "$program" "${output[@]}" -ts_checkpoint saved -ts_checkpoint_interval 4 \
    -at 7 -signal "$(kill -l KILL)" >out 2>err && fail "no kill"
  [[ $(grep -c '<DataSet' two/u.pvd) == 4 && $(tail -n 1 two/u.pvd) == '</VTKFile>' ]] ||
    fail "a kill spoilt the index"
  run 1 "$program" "${output[@]}" -ts_restart saved
  diff -r one two || fail "a restart changed the files of $kind"
done
[[ -s one/u-0000.png && -s one/u-0009.png ]] || fail "pictures are missing"
if "$python" -c 'import vtkmodules' 2>/dev/null; then
  "$python" "$here/read_series.py" two/u.pvd 0 0.125 0.25 0.375 0.5 0.5625 || fail "the index is wrong"
fi
pass a killed and restarted run leaves the files of a whole one

if grep -q KRILL_HAVE_HDF5 "$BUILD/include/krillconf.h" && "$python" -c 'import h5py' 2>/dev/null; then
  output=(-ts_monitor_solution hdf5:run.h5 -ts_monitor_solution_interval 2)
  "$MPIEXEC" -n 2 "$program" "${output[@]}" -ts_checkpoint saved -ts_checkpoint_interval 5 \
    -at 9 -signal "$(kill -l KILL)" >out 2>err && fail "no kill"
  run 1 "$program" "${output[@]}" -ts_restart saved -ts_time_step 0.03125 -ts_max_steps 6
  "$python" "$here/read_series.py" run.h5 0 0.125 0.25 0.34375 || fail "the HDF5 series is wrong"
  pass a restart goes on with an HDF5 series, from its checkpoint
fi
