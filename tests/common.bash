# Sourced by each of tests/scripts/*.sh, which start in an empty folder with BUILD, MPIEXEC and
# DEVICE (checked or cuda) set.
set -euo pipefail

pass() {
  echo "pass $*"
}

fail() {
  echo "failed: $*"
  tail -n 30 out err 2>/dev/null
  exit 1
}

# run RANKS PROGRAM ARGUMENT...: must succeed; leaves the files out and err.
run() {
  "$MPIEXEC" -n "$@" >out 2>err || fail "exit status $? from $*"
}

# refused WORDS RANKS PROGRAM ARGUMENT...: must fail at once, with WORDS on stderr.
refused() {
  local status=0
  timeout 60 "$MPIEXEC" -n "${@:2}" >out 2>err || status=$?
  ((status != 0 && status != 124)) || fail "exit status $status from ${*:2}"
  grep -qF -- "$1" err || fail "no '$1' from ${*:2}"
}

# printed PATTERN: the last run's standard output matches this extended regular expression.
printed() {
  grep -qE -- "$1" out || fail "no '$1' in the output"
}

# Ends a script that needs the source tree, on a host that has only the built files.
needs_source() {
  [[ ${SOURCE:-} ]] || exit 0
}

# has TOOL: whether a check that needs a tool which Krill itself does not can run. In CI it must.
has() {
  command -v "$1" >/dev/null && return
  [[ ! ${CI:-} ]] || fail "$1 is missing"
  return 1
}
