# OpenCL C as the device advertises it: its macros, all of its builtins, and what its compiler puts up with.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

advertised() { grep -oE '"(cl|__opencl_c)_\w+"' "$TOP_SRCDIR/src/kernel/source/extensions.c" | tr -d '"' | sort; }

# preprocess STANDARD [options]: standard input, as clang would see it for any spir64 device.
preprocess() { "$LLVM_BINDIR/clang" -x cl --target=spir64 "-cl-std=$1" -E "${@:2}" -; }

# All that clang might define or test.
conceivable() {
  {
    preprocess CL3.0 -dM <<<'#include <opencl-c.h>' | grep -oE '^#define (cl|__opencl_c)_\w+' | cut -d' ' -f2
    advertised
    echo __IMAGE_SUPPORT__
  } | grep -v named_address_space_builtins | sort -u
}

# macros STANDARD: lists in `out` the ones that a kernel sees.
macros() {
  conceivable | sed 's/.*/#ifdef &\nprintf("&\\n");\n#endif/; 1s/^/kernel void k() {\n/; $s/$/\n}/' >macros.cl
  expect 0 tileemu launch -q macros.cl --global 1 --cl-std "$1"
}

test_the_macros_are_those_that_the_device_advertises() {
  macros CL3.0
  is out "$(advertised)"
  local standard
  for standard in CL1.2 CL2.0 CLC++2021; do
    macros $standard
    [ "$(grep ^cl_ out)" = "$(advertised | grep ^cl_)" ] || fail "$standard has other extensions: $(cat out)"
    [ -z "$(advertised | comm -13 - out)" ] || fail "$standard has $(advertised | comm -13 - out)"
  done
}

# header STANDARD: writes STANDARD.h, which is clang's header under our macros.
header() {
  macros "$1"
  { conceivable | sed 's/^/#undef /' && sed 's/.*/#define & 1/' out && echo '#include <opencl-c.h>'; } | preprocess "$1" -P >"$1.h"
}

# A builtin hides the condition until all calls are lowered, and then spares them the slow code generation.
test_every_overload_of_clangs_header_is_lowered() {
  need python3
  header CL3.0
  header CL1.2
  python3 "$KERNELS/overloads.py" CL3.0.h >new.cl
  python3 "$KERNELS/overloads.py" CL1.2.h CL3.0.h >old.cl
  expect 0 tileemu launch -q new.cl --global 1 -D 'RUNS=isnan(1.0f)'
  [ "$(cat out)" -gt 12000 ] || fail "only $(cat out) overloads were found"
  expect 0 tileemu launch -q old.cl --global 1 -D 'RUNS=isnan(1.0f)' --cl-std CL1.2
  [ "$(cat out)" -gt 1000 ] || fail "only $(cat out) overloads for named address spaces were found"
  # One that is missing would be seen.
  sed -i '1i int absent(); \n#define vload4(...) absent()' old.cl
  expect 2 tileemu launch -q old.cl --global 1 -D 'RUNS=isnan(1.0f)' --cl-std CL1.2
  has err "calls 'absent'"
}

run_tests "$@"
