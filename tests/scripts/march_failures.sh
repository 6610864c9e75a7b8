#!/usr/bin/env bash
# What a march says on stderr, and the exit status of one that fails.
# shellcheck source=tests/common.bash
source "$(dirname "$0")/../common.bash"
program=$BUILD/tests/march
place='(grid point (2, 3), field v)'

run 2 "$program" -ts_type rk -decay 1e7 -ts_time_step 1e-7 -ts_max_steps 1000
grep -qF "time scale of 1.0e-07 in row" err || fail "stiffness is not named"
grep -qF "$place" err || fail "the stiff point is not named"
run 1 "$program" -ts_type arkimex -decay 1e7 -ts_time_step 1e-7 -ts_max_steps 1000
grep -qF "$place" err || fail "a stiff explicit part is not named"
run 1 "$program" -ts_type rk -decay 3000
[[ ! -s err ]] || fail "a march of a few thousand steps gets a notice"
refused 'failed (DIVERGED_STEP_REJECTED): the problem is stiff' 1 \
  "$program" -ts_type rk -decay 1e11 -ts_time_step 1e-11 -no_hook
pass stiffness gets a notice, and ends only a march that could never finish

run 2 "$program" -ts_type rk -tiny -faint -ts_max_time 1e-6
grep -q 'event indicator 0 went from' err || fail "no notice for a tiny indicator"
grep -q 'default -ts_atol of 0.0001 has not controlled' err || fail "no notice for a tiny solution"
run 1 "$program" -ts_type rk -tiny -ts_max_time 1e-6 -ts_atol 1e-4
[[ ! -s err ]] || fail "a tolerance that was asked for gets a notice"
pass a solution or an indicator below its default tolerance gets a notice

refused 'is unstable' 2 "$program" -diffusion 10 -own_loop
refused "$place" 2 "$program" -root 0.5 -ts_error_if_step_fails 0
printed '^step 9 '
pass a failure sets the exit status, also in a loop of the program or without an error

refused 'was not saved' 1 "$program" -diffusion 10 -ts_checkpoint saved -ts_checkpoint_interval 1
run 1 "$program" -diffusion 10 -ts_restart saved -ts_max_steps 0
printed ' norm [0-9]{1,5}\.'
pass a blow-up does not replace the last checkpoint

run 1 "$program" -wait -ts_max_time 3 -progress
grep -qE 'TS step [0-9]+, time [0-9.]+, dt 0.0625, [0-9]+ s, about [0-9]+ s left' err ||
  fail "no progress line"
pass the progress line shows the step, the time and the time left
