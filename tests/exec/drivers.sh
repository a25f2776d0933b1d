#!/bin/bash
# exec as the emulator of CTest, Meson, automake and LLVM's lit, and under mlir-runner.
. "$(dirname "$0")/lib.sh"
unset MAKEFLAGS MFLAGS MAKELEVEL TESTS

# A project has two tests, of which the second reaches no multiply.
start_project() {
  need_feature ZYDIS
  need "$@"
  cp "$PROGRAMS/detect.c" "$PROGRAMS"/{cases,probes}.h .
  export PATH=$(dirname "$TILEEMU"):$PATH CFLAGS=-D_GNU_SOURCE LDFLAGS=
}

test_ctest() {
  start_project cmake ctest make
  cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(kernels C)
enable_testing()
add_executable(detect detect.c)
add_test(NAME uses_amx COMMAND detect falls_back)
add_test(NAME silent COMMAND detect features)
END
  expect 0 cmake -B build -DCMAKE_SYSTEM_NAME=Linux '-DCMAKE_CROSSCOMPILING_EMULATOR=tileemu;exec;--require-amx;--'
  expect 0 cmake --build build
  cd build
  expect 8 ctest -V
  grep -q 'uses_amx .* Passed' out && grep -q 'silent .*Failed' out || fail "$(cat out)"
  has out '2 tile multiplies'
  run 0 -- ctest -R uses_amx
}

test_meson() {
  start_project meson ninja
  cat >meson.build <<'END'
project('kernels', 'c')
detect = executable('detect', 'detect.c')
test('uses_amx', detect, args: 'falls_back')
test('silent', detect, args: 'features')
END
  cat >amx.ini <<'END'
[binaries]
c = 'cc'
exe_wrapper = ['tileemu', 'exec', '--']
[properties]
needs_exe_wrapper = true
[built-in options]
c_args = ['-D_GNU_SOURCE']
END
  expect 0 meson setup --cross-file amx.ini cross
  expect 0 meson test -C cross
  has cross/meson-logs/testlog.txt '2 tile multiplies'
  expect 0 meson setup native
  expect 1 meson test -C native --wrapper 'tileemu exec --require-amx --'
  grep -q 'uses_amx *OK' out && grep -q 'silent *FAIL' out || fail "$(cat out)"
}

test_automake() {
  start_project autoreconf automake make
  printf '%s\n' 'AC_INIT([kernels], [1])' 'AM_INIT_AUTOMAKE([foreign no-dependencies])' 'AC_CONFIG_FILES([Makefile])' \
    AC_OUTPUT >configure.ac
  echo 'TESTS = uses_amx silent' >Makefile.am
  program detect
  printf '#!/bin/sh\nexec ./detect falls_back\n' >uses_amx
  printf '#!/bin/sh\nexec ./detect features\n' >silent
  chmod +x uses_amx silent
  expect 0 autoreconf -i
  expect 0 ./configure
  expect 2 make check LOG_COMPILER='tileemu exec --require-amx --'
  has out 'PASS: uses_amx'
  has out 'FAIL: silent'
  has uses_amx.log '2 tile multiplies'
  has silent.log 'no tile multiply ran'
}

# As lit runs it: a JIT that never asks for the permission and has a SIGILL handler of its own.
test_mlir_runner() {
  need_feature ZYDIS
  need "$LLVM_BINDIR/mlir-opt" "$LLVM_BINDIR/mlir-runner"
  "$LLVM_BINDIR/mlir-opt" "$PROGRAMS/multiplies.mlir" -convert-vector-to-scf -lower-affine -convert-scf-to-cf \
    -convert-vector-to-llvm=enable-amx -convert-to-llvm -reconcile-unrealized-casts -o low.mlir
  expect 0 tileemu -spr --json report.json -- "$LLVM_BINDIR/mlir-runner" low.mlir -e main -entry-point-result=void \
    --mattr=+amx-tile,+amx-int8,+amx-bf16 -shared-libs="$(ls "$LLVM_LIBDIR"/libmlir_c_runner_utils.so* | head -n 1)"
  sed -n 's|.*// prints: ||p' "$PROGRAMS/multiplies.mlir" | diff - out
  json report.json '.instructions.by_mnemonic | [.tdpbf16ps, .tdpbssd, .tdpbsud, .tdpbusd, .tdpbuud] == [1, 1, 1, 1, 1]'
}

run_tests "$@"
