# exec's AVX-512 companion: its state in a live process, compiled loops, and what each module is shown.
. "$(dirname "$0")/lib.sh"

build_hazards() {
  build libcallee.so $CC -O2 -march=skylake-avx512 -shared -fPIC "$PROGRAMS/callee.c"
  build hazards $CC -O2 -g -D_GNU_SOURCE -march=skylake-avx512 -pthread "$PROGRAMS/hazards.c" \
    "$SCRATCH/libcallee.so" -Wl,-z,lazy
}

hazard() {
  build_hazards
  if [ "$HOST" = native ] && grep -qw avx512f /proc/cpuinfo; then export REAL_REGISTERS=1; fi
  expect "$1" exec_on "$HOST" -- "$SCRATCH/hazards" "$2"
}

check_calls_and_lazy_binding() { hazard 0 calls; }
check_distant_writes() { hazard 0 distant_writes; }
check_xsave() { hazard 0 save_and_restore; }
check_signals() { hazard 0 signals; }
check_threads() { hazard 0 threads; }
check_fork() { hazard 0 forks; }
check_faults() { hazard 0 faults; }
check_half_precision() { hazard 0 half_precision; }
check_backtraces() { hazard 0 backtraces && hazard 0 backtraces_in_calls; }
check_dlopen() { hazard 0 loads_library; }
check_short_instructions() { hazard 0 short_instructions; }
check_code_among_large_mappings() { hazard 0 hemmed_in; }

check_exceptions() {
  need g++
  build exceptions g++ -O2 -march=skylake-avx512 "$PROGRAMS/exceptions.cc"
  expect 0 exec_on "$HOST" -- "$SCRATCH/exceptions"
}

check_row_moves() {
  build row_moves $CC -O2 "$PROGRAMS/row_moves.c"
  expect 0 exec_on "$HOST" --target dmr --json report.json -- "$SCRATCH/row_moves"
  json report.json '.instructions.by_mnemonic | .tilemovrow == 32 and .tcvtrowd2ps == 16'
}

check_missing_instructions() {
  hazard 0 missing_but_not_reached
  hazard 132 missing
  has out before
  lacks out after
  has err '#UD: vexp2ps'
}

check_later_instruction() {
  [ "$HOST" != native ] || ! grep -q avx10 /proc/cpuinfo || skip "the host may have the instruction"
  hazard 132 later
  has err '#UD: vaddbf16'
  expect 0 exec_on "$HOST" --target dmr -- "$SCRATCH/hazards" later
}

loops() {
  local flags=(-O3 -ffp-contract=off -fno-math-errno -fno-trapping-math "$PROGRAMS/loops.c" -lm)
  need "$1"
  build plain_loops $CC -O0 -ffp-contract=off "$PROGRAMS/loops.c" -lm
  build "loops_$1" "$1" -march=sapphirerapids -mprefer-vector-width=512 "${flags[@]}"
  expect 0 tileemu scan --json scan.json "$SCRATCH/loops_$1"
  json scan.json '.avx512.by_mnemonic | length > 60'
  "$SCRATCH/plain_loops" >wanted
  expect 0 exec_on "$HOST" -- "$SCRATCH/loops_$1"
  diff wanted out
}

check_gcc_loops() { loops gcc; }
check_clang_loops() { loops clang; }

TARGET='amx=1 avx512=1 fp16=1 state=e0 builtin=1 GenuineIntel'
AVX2='amx=1 avx512=0 fp16=0 state=0 builtin=0'

# detect OPTION...: a program without signs of AMX, and four libraries.
detect() {
  local library=($CC -O2 -shared -fPIC "$PROGRAMS/detect.c")
  build libplain.so "${library[@]}" -DNAME='"plain"'
  build libtiles.so "${library[@]}" -DNAME='"tiles"' -DTILES
  build libasks.so "${library[@]}" -DNAME='"asks"' -DPERMISSION
  build libcpuinfo.so "${library[@]}" -DNAME='"cpuinfo"'
  build detect $CC -O2 "$PROGRAMS/detect.c" -Wl,--no-as-needed "$SCRATCH"/lib{plain,tiles,asks,cpuinfo}.so
  expect 0 exec_on "$HOST" "$@" -- "$SCRATCH/detect"
}

check_modules_with_signs_see_the_target() {
  detect
  has out "tiles: $TARGET model=8f"
  has out "asks: $TARGET model=8f"
  has out "cpuinfo: $TARGET model=8f"
  if [ "$HOST" = native ]; then
    "$SCRATCH/detect" | sed 's/amx=0/amx=1/' | grep -vE '^(tiles|asks|cpuinfo)' >wanted
    grep -vE '^(tiles|asks|cpuinfo)' out | diff wanted -
  else
    has out "plain: $AVX2"
    has out "program: $AVX2"
    has out 'libc: avx512=0'
  fi
}

on_each_host calls_and_lazy_binding distant_writes xsave signals threads fork faults dlopen short_instructions \
  backtraces half_precision exceptions row_moves missing_instructions later_instruction gcc_loops clang_loops \
  modules_with_signs_see_the_target code_among_large_mappings

# QEMU's SYSCALL does not set RCX, by which the runtime knows a wait.
test_a_followed_wait_has_its_own_mask() {
  HOST=avx2
  need_host $HOST
  hazard 0 waits
}

# Each of its 200 rounds would otherwise trap at least twice.
test_short_instructions_stop_trapping() {
  need_host haswell
  build_hazards
  QEMU_STRACE=1 exec_on haswell -- "$SCRATCH/hazards" no_such_case 2>start || true
  QEMU_STRACE=1 expect 0 exec_on haswell -- "$SCRATCH/hazards" short_instructions
  local traps=$(($(grep -c -e '--- SIGILL' err) - $(grep -c -e '--- SIGILL' start)))
  [ $traps -gt 0 ] && [ $traps -lt 30 ] || fail "$traps traps"
}

test_the_option_chooses_the_modules() {
  HOST=avx2
  need_host $HOST
  detect --avx512 all --target gnr
  has out "plain: $TARGET model=ad"
  has out "program: $TARGET model=ad"
  has out 'libc: avx512=0'
  detect --avx512 none
  lacks out avx512=1
  detect --avx512 libplain --target emr
  has out "plain: $TARGET model=cf"
  has out "tiles: $AVX2"
  lacks err --avx512
  detect --avx512 auto,detect,libother
  has out "program: $TARGET"
  has out "tiles: $TARGET"
  has out "plain: $AVX2"
  has err "no module whose name starts with 'libother'"
}

test_bad_options_are_refused() {
  local list
  for list in '' a,,b lib/x "$(printf %064d 0)"; do
    expect 2 tileemu exec --avx512 "$list" -- true
    has err 'is not auto, all, none'
  done
  expect 2 tileemu exec --avx512 "$(seq -s, 17)" -- true
  has err 'at most 16 modules'
  expect 2 tileemu exec --host sse -- true
  has err avx2
}

run_tests "$@"
