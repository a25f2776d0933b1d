# The kernel library must be fit to live in another program.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Built afresh, since a sanitizer adds globals. Without -fPIC, a constant table of pointers is plainly read-only.
test_it_keeps_nothing_and_takes_nothing_from_the_process() {
  need nm
  $CC -std=c11 -D_GNU_SOURCE -DTE_LLVM_BINDIR='""' -fno-pic -I"$TOP_SRCDIR"/{src,include} \
    -I"$("$LLVM_BINDIR/llvm-config" --includedir)" -c "$TOP_SRCDIR"/src/kernel/*/*.c
  nm -A ./*.o >symbols
  has symbols "T te_worker_run"
  has symbols "U LLVMRunPasses"
  ! grep -E ' [bBdDC] ' symbols || fail "it has writable globals"
  local ends='_?exit|_Exit|quick_exit|abort|__assert_fail|raise|v?errx?|error|_*(sig)?longjmp(_chk)?'
  local prints='stdout|stderr|_*v?printf(_chk)?|puts|putchar|perror|v?warnx?'
  local shares='sigaction|_*(sysv_)?signal|sigaltstack|atexit|setenv|strtok|lgamma|LLVMInstallFatalErrorHandler|te_claim.*'
  ! grep -E " U ($ends|$prints|$shares)\$" symbols || fail "it ends, prints or changes the process"
}

test_it_needs_no_front_end() {
  grep -rh '^#include' "$TOP_SRCDIR/src/kernel" >includes
  ! grep -E '"(command|exec|launch)/' includes || fail "it includes a front end"
}

run_tests "$@"
