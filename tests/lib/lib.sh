# Sourced by every shell test. A test is a function named test_*; `run_tests` runs each in a subshell under
# `set -e`, in a fresh directory, and reports TAP. With names as arguments, a script runs only those.
# TILEEMU can name another build of the program, and EMULATOR something to run it with.

: "${TOP_SRCDIR:=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)}"
: "${TOP_BUILDDIR:=$TOP_SRCDIR/build}"
: "${TILEEMU:=$TOP_BUILDDIR/tileemu}"
: "${CC:=cc}"
SKIPPED=77

tileemu() { ${EMULATOR:-} "$TILEEMU" "$@"; }

fail() {
  echo "$*"
  exit 1
}

skip() {
  echo "$*" >"$SCRATCH/skip-reason"
  exit $SKIPPED
}

# need PROGRAM...: skips the test unless each is installed.
need() {
  local program
  for program; do command -v "$program" >/dev/null || skip "$program is not installed"; done
}

# need_feature NAME: skips the test unless configure found HAVE_NAME.
need_feature() { grep -q "^#define HAVE_$1 1" "$TOP_BUILDDIR/config.h" || skip "built without $1"; }

# need_numpy: sets PYTHON to an interpreter that has NumPy, or skips the test.
need_numpy() {
  for PYTHON in python3 /usr/bin/python3; do "$PYTHON" -c 'import numpy' 2>/dev/null && return; done
  skip "NumPy is not installed"
}

# expect STATUS COMMAND...: runs it with its output in the files `out` and `err`.
expect() {
  local wanted=$1 status=0
  shift
  "$@" >out 2>err || status=$?
  [ "$status" = "$wanted" ] || fail "$*: exit status $status, not $wanted"$'\n'"$(tail -n 40 out err)"
}

# has FILE TEXT and lacks FILE TEXT look for a fixed string.
has() { grep -qF -- "$2" "$1" || fail "$1 lacks '$2':"$'\n'"$(head -n 60 "$1")"; }
lacks() { ! grep -qF -- "$2" "$1" || fail "$1 has '$2':"$'\n'"$(head -n 60 "$1")"; }

# json FILE FILTER: the jq filter must be true.
json() {
  need jq
  jq -e "$2" "$1" >/dev/null || fail "$1 fails $2:"$'\n'"$(head -c 4000 "$1")"
}

# SCRATCH is shared by the tests of one script, for what they build once.
run_tests() {
  local name status count=0 names=("$@")
  [ $# -gt 0 ] || mapfile -t names < <(compgen -A function test_)
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
  for name in "${names[@]}"; do
    count=$((count + 1))
    mkdir "$SCRATCH/$name"
    (
      set -eE
      trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
      cd "$SCRATCH/$name"
      "$name"
    ) >"$SCRATCH/log" 2>&1 </dev/null
    status=$?
    case $status in
    0) echo "ok $count - $name" ;;
    "$SKIPPED") echo "ok $count - $name # SKIP $(cat "$SCRATCH/skip-reason")" ;;
    *)
      echo "not ok $count - $name"
      sed 's/^/# /' "$SCRATCH/log"
      ;;
    esac
  done
  echo "1..$count"
}
