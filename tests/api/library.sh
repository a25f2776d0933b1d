# libtileemu as its users link it: the headers, the drop-in intrinsics and the frozen interface.
. "$(dirname "$0")/../lib/lib.sh"

SOURCES=$TOP_SRCDIR/tests/api/programs
STRICT="-Wall -Wextra -Werror -I$TOP_SRCDIR/include"

# link OUTPUT ARGUMENT...: with the build's own compiler and flags, against the shared library.
link() {
  $CC ${BUILD_CFLAGS:-} $STRICT -o "$@" -L"$TOP_BUILDDIR/.libs" -Wl,-rpath,"$TOP_BUILDDIR/.libs" -ltileemu -pthread
}

start() { ${EMULATOR:-} "$@"; }

test_each_header_compiles_alone_as_c_and_cxx() {
  local header compiler compilers=("$CC")
  [ -n "${EMULATOR:-}" ] || compilers+=($(command -v clang-22 || true))
  for compiler in "${compilers[@]}"; do
    echo | $compiler -x c++ -fsyntax-only - || skip "$compiler has no C++"
    for header in "$TOP_SRCDIR"/include/tileemu/*.h; do
      echo "#include <tileemu/${header##*/}>" >alone.c
      $compiler $STRICT -Wpedantic -std=c99 -fsyntax-only alone.c
      $compiler $STRICT -Wpedantic -std=c++11 -x c++ -fsyntax-only alone.c
    done
    $compiler $STRICT -x c++ -c "$SOURCES/intrinsics.c"
  done
}

test_a_client_of_release_0_1_still_works() {
  link client "$SOURCES/frozen_0_1.c"
  expect 0 start ./client
}

test_the_library_exports_its_released_functions_and_nothing_private() {
  need nm
  nm -D --defined-only "$TOP_BUILDDIR/.libs/libtileemu.so" | awk '$2 == "T" { print $3 }' | sort >exported
  ! grep -v '^tileemu_' exported || fail "a private name is exported"
  ! grep -vxFf exported "$SOURCES/released.symbols" || fail "a released function is gone"
  ! grep "@TILEEMU_0.1$" exported | grep -vxFf "$SOURCES/released.symbols" || fail "a new function claims to be old"
}

test_the_drop_in_header() {
  link program "$SOURCES/intrinsics.c"
  expect 0 env TILEEMU_JSON=report.json TILEEMU_CHECK=1 ${EMULATOR:-} ./program threads
  json report.json '.instructions.by_mnemonic.tdpbsud == 2 and .macs == 32'
  has err "multiply-adds"
  expect 0 env TILEEMU_QUIET=1 TILEEMU_CHECK=1 ${EMULATOR:-} ./program values
  [ ! -s err ]
  expect 0 env TILEEMU_TARGET=dmr ${EMULATOR:-} ./program row_move
  expect 2 env TILEEMU_TARGET=k8 ${EMULATOR:-} ./program threads

  ulimit -c 0
  expect 132 start ./program fault
  has err "intrinsics.c:$(grep -n 'the fault' "$SOURCES/intrinsics.c" | cut -d: -f1): #UD: tdpbssd tmm0, tmm2, tmm1"
  expect 0 start ./program finding
  expect 1 env TILEEMU_CHECK=1 ${EMULATOR:-} ./program finding
  has err "intrinsics.c:$(grep -n 'the finding' "$SOURCES/intrinsics.c" | cut -d: -f1): "
  expect 132 env TILEEMU_CHECK=1 ${EMULATOR:-} ./program finding,fault
  has err "[overlapping-store]"

  expect 0 env TILEEMU_JSON=report.json ${EMULATOR:-} ./program permission
  [ "$(cat out)" = passed ]
  has err "no tile instructions ran"
  json report.json '.instructions.total == 0'
}

test_the_drop_in_header_names_the_lines_of_a_spill() {
  link program "$SOURCES/lifetime.c" -ldl
  expect 0 start ./program spill
  local line
  line=$(grep -n 'the spill' "$SOURCES/lifetime.c" | cut -d: -f1)
  has err "lifetime.c:$line to $SOURCES/lifetime.c:$((line + 1))"
}

test_the_drop_in_header_in_a_plugin_that_is_unloaded() {
  link plugin.so -shared -fPIC "$SOURCES/lifetime.c"
  $CC ${BUILD_CFLAGS:-} -DHOST "$SOURCES/lifetime.c" -o host -pthread -ldl
  TILEEMU_JSON=report.json expect 0 start ./host
  json report.json '.instructions.by_mnemonic.tilezero == 1100'
  [ "$(grep -c tilezero err)" = 1 ]
}

test_a_child_reports_only_its_own_intrinsics() {
  link program "$SOURCES/lifetime.c" -ldl
  TILEEMU_CHECK=1 TILEEMU_JSON=parent.json expect 1 start ./program exit
  json parent.json '.instructions.total == 3 and (.findings | length) == 1'
  json busy.json '.instructions.total == 1 and .findings == []'
  [ ! -e idle.json ]
}

test_a_fork_while_threads_start_and_end() {
  [[ -z ${EMULATOR:-} && ${BUILD_CFLAGS:-} != *-fsanitize* ]] || skip "the locks of QEMU and ASan do not survive it"
  link program "$SOURCES/lifetime.c" -ldl
  expect 0 ./program threads
}

run_the_trace() {
  tileemu run -q "$SOURCES/gemm.tasm" --json trace.json --dump a=a.raw --dump b=b.raw --dump c=trace.raw
  cat a.raw b.raw >factors
  json trace.json '.instructions.total == 24 and .macs == 32 * 16 * 96'
}

same_counts() {
  local counts='[.instructions, .macs, .bytes_loaded, .bytes_stored, .amx.estimated_cycles]'
  json "$1.json" "$counts == $(jq -c "$counts" trace.json)"
}

agrees() {
  cmp trace.raw "$1.raw"
  same_counts "$1"
}

test_one_gemm_through_a_trace_the_api_and_the_header() {
  run_the_trace
  link api "$SOURCES/gemm_api.c"
  start ./api <factors >api.raw 2>api.json
  agrees api
  link header -I"$TOP_SRCDIR/include/tileemu/compat" "$SOURCES/gemm_intrinsics.c"
  TILEEMU_JSON=header.json start ./header <factors >header.raw
  agrees header
}

test_the_same_gemm_through_exec_and_its_replay() {
  need_feature ZYDIS
  run_the_trace
  $CC -O1 -mamx-tile -mamx-bf16 "$SOURCES/gemm_intrinsics.c" -o native
  tileemu exec --permission granted --json exec.json --record t.bin -- ./native <factors >exec.raw
  agrees exec
  # The replay computes each stored tile again, and compares it with what the program got.
  expect 0 tileemu run --backend reference --json replay.json t.bin
  json replay.json '.expectations == {passed: 2, failed: 0}'
  tileemu disasm t.bin >t.tasm
  local address
  address=$(sed -n 's/^tilestored \[\(0x[0-9a-f]*\)\].*/\1/p' t.tasm | head -n 1)
  sed -i "s/^tilerelease.*/&\n.expect [$address] f32 = file \"trace.raw\"/" t.tasm
  expect 0 tileemu run --json - t.tasm
  has out '"passed": 3'
  same_counts replay
}

run_tests "$@"
