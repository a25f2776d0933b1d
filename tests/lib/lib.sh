# Sourced by every shell test. A test is a function named test_*; `run_tests` runs each in a subshell under
# `set -e`, in a fresh directory, and reports TAP. With names as arguments, a script runs only those.
# It exits with 1 if a test fails, and with 2 if a name is unknown.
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

# fail_from_substitution TEXT: for a helper that runs inside $(...), where `fail` would end only that subshell.
fail_from_substitution() {
  : >"$SCRATCH/failed"
  fail "$@" >&2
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
need_feature() {
  grep -qw "HAVE_$1" "$TOP_BUILDDIR/config.h" || fail "$TOP_BUILDDIR/config.h does not know HAVE_$1"
  grep -q "^#define HAVE_$1 1" "$TOP_BUILDDIR/config.h" || skip "built without $1"
}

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

# has FILE TEXT and lacks FILE TEXT look for a fixed string. Both fail if the file cannot be read.
has() {
  [ -n "$2" ] || fail "every file has the empty text that $1 is searched for"
  grep -qF -- "$2" "$1" || fail "$1 lacks '$2':"$'\n'"$(head -n 60 "$1")"
}

lacks() {
  local status=0
  grep -qF -- "$2" "$1" || status=$?
  [ $status != 0 ] || fail "$1 has '$2':"$'\n'"$(head -n 60 "$1")"
  [ $status = 1 ] || fail "$1 cannot be read"
}

# json FILE FILTER: the jq filter must be true. jq 1.6 alone would pass a file that holds no value.
json() {
  need jq
  local values
  values=$(jq -e "$2" "$1") && [ -n "$values" ] || fail "$1 fails $2:"$'\n'"$(head -c 4000 "$1")"
}

# both_ways COMMAND...: runs it with all that the kernel offers exec, and then without dispatch and CPUID faulting.
both_ways() {
  "$@"
  echo "now without the kernel's help"
  TILEEMU_WITHOUT=dispatch,cpuid-faults "$@"
}

# SCRATCH is shared by the tests of one script, for what they build once.
run_tests() {
  local name status count=0 failed=0 names=("$@")
  [ $# -gt 0 ] || mapfile -t names < <(compgen -A function test_)
  for name in "${names[@]}"; do
    [[ $name = test_* ]] && declare -F "$name" >/dev/null && continue
    printf '%s\n' "$0 has no test named $name. It has:" $(compgen -A function test_) >&2
    exit 2
  done
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
  for name in "${names[@]}"; do
    count=$((count + 1))
    rm -rf "$SCRATCH"/{failed,skip-reason,"$name"}
    mkdir "$SCRATCH/$name"
    (
      set -eE
      trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
      cd "$SCRATCH/$name"
      "$name"
    ) >"$SCRATCH/log" 2>&1 </dev/null
    status=$?
    # A command of the test can exit with the status of a skip too.
    if [ -e "$SCRATCH/failed" ] || [[ $status = "$SKIPPED" && ! -e $SCRATCH/skip-reason ]]; then status=1; fi
    case $status in
    0) echo "ok $count - $name" ;;
    "$SKIPPED") echo "ok $count - $name # SKIP $(cat "$SCRATCH/skip-reason")" ;;
    *)
      failed=1
      echo "not ok $count - $name"
      sed 's/^/# /' "$SCRATCH/log"
      ;;
    esac
  done
  echo "1..$count"
  # Automake's driver has counted each "not ok", and would count a failing status as one more error.
  [ $failed = 0 ] || [ -n "${UNDER_TAP_DRIVER:-}" ] || exit 1
}
