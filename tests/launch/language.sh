# OpenCL C as the device advertises it: its macros, all of its builtins, and what its compiler puts up with.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

advertised() { grep -oE '"(cl|__opencl_c)_\w+"' "$TOP_SRCDIR/src/kernel/source/extensions.c" | tr -d '"' | sort; }

# preprocess STANDARD [options]: standard input, as clang would see it for any spir64 device.
preprocess() { "$LLVM_BINDIR/clang" -x cl --target=spir64 "-cl-std=$1" -E "${@:2}" -; }

# All that clang might define, but for what is clang's own affair.
conceivable() {
  {
    preprocess CL3.0 -dM <<<'#include <opencl-c.h>' | grep -oE '^#define (cl|__opencl_c)_\w+' | cut -d' ' -f2
    advertised
    echo __IMAGE_SUPPORT__
  } | grep -vE 'named_address_space_builtins|^cl_clang_' | sort -u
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
    [ $standard != CL1.2 ] || echo cl_ext_float_atomics >>out # it lacks the atomic types, and so must lack this
    sort -o out out
    [ "$(grep ^cl_ out)" = "$(advertised | grep ^cl_)" ] || fail "$standard has other extensions: $(cat out)"
    [ -z "$(advertised | comm -13 - out)" ] || fail "$standard has $(advertised | comm -13 - out)"
  done
}

test_the_device_has_its_version_in_every_standard() {
  echo 'kernel void k() { printf("%d %d", __OPENCL_VERSION__, __OPENCL_C_VERSION__); }' >k.cl
  expect 0 tileemu launch -q k.cl --global 1 --cl-std CL1.2
  is out '300 120'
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

test_a_multiply_for_8_lanes_is_refused_and_spoils_no_other_kernel() {
  cat >k.cl <<'END'
kernel void eight(global int *p) { *p = intel_sub_group_i8_i8_matrix_mad_k32(*p, (int8)1, 0); }
kernel void rows(global float8 *p) { *p = intel_sub_group_f16_f16_matrix_mad_k16((int8)1, (int8)1, *p); }
kernel void sixteen(global int *p) { *p = intel_sub_group_i8_i8_matrix_mad_k32((short)*p, (int8)1, 0); }
END
  expect 2 tileemu launch k.cl -k eight --global 16 --arg out:p.raw:i32:1
  has err "k.cl:1: intel_sub_group_i8_i8_matrix_mad_k32: with ints for A it is the overload for sub-groups of 8"
  expect 0 tileemu launch k.cl -k sixteen --global 16 --arg out:p.raw:i32:1
}

test_integers_and_conversions_are_exact() {
  need python3
  local cases calls
  python3 "$KERNELS/exact.py" write >sizes
  read -r cases calls <sizes
  expect 0 tileemu launch -q exact.cl --global "$cases" --arg in:given.raw --arg "out:found.raw:u64:${cases}x$calls"
  expect 0 python3 "$KERNELS/exact.py" check
}

test_lanes_that_have_parted_join_again_as_in_lock_step() {
  need python3
  python3 "$KERNELS/lockstep.py" 1
  expect 0 tileemu launch -q lockstep.cl --global 16 --arg out:o.raw:u32:480
  od -An -v -tu4 -w4 o.raw | tr -d ' ' | cmp - lockstep.txt
  # An optimiser puts what follows a loop before its body.
  "$LLVM_BINDIR/clang" -cl-std=CL3.0 --target=spir64 -O2 -w -emit-llvm -c lockstep.cl -o optimised.bc
  expect 0 tileemu launch -q optimised.bc --global 16 --arg out:o.raw:u32:480
  od -An -v -tu4 -w4 o.raw | tr -d ' ' | cmp - lockstep.txt
}

test_collectives_of_every_kind() {
  local lanes type least greatest options
  while read -r lanes type least greatest options; do
    expect 0 tileemu launch -q --check "$KERNELS/collectives.cl" --lanes "$lanes" --global 56 --local 56 \
      -D "T=$type" -D "LEAST=$least" -D "GREATEST=$greatest" $options
    is out done
  done <<END
16 int INT_MIN INT_MAX -DINTEGER -DWORK_GROUP
32 ulong 0 ULONG_MAX -DINTEGER -DWORK_GROUP
32 char CHAR_MIN CHAR_MAX -DINTEGER
16 ushort 0 USHRT_MAX -DINTEGER
16 half -INFINITY INFINITY -DWORK_GROUP
32 float -INFINITY INFINITY -DWORK_GROUP
16 double -INFINITY INFINITY -DWORK_GROUP
END
}

test_explicit_atomics_and_the_generic_address_space() {
  local run=(tileemu launch -q --check "$KERNELS/builtins.cl" --arg out:memory.raw:i32:64)
  expect 0 "${run[@]}" --kernel explicit_atomics --global 32 --local 32
  is out done
  expect 0 "${run[@]}" --kernel address_spaces --global 1
  is out done
}

# undefined STATEMENT TEXT: the kernel runs to its end with a warning, which the checker makes a failure.
undefined() {
  printf 'kernel void k() {\n  int lane = get_sub_group_local_id();\n  %s;\n  if (!get_local_linear_id()) printf("done");\n}\n' "$1" >k.cl
  expect 0 tileemu launch -q k.cl --global 12,2 --local 12,2
  is out done
  has err "k.cl:3: warning: $2"
  expect 1 tileemu launch -q k.cl --global 12,2 --local 12,2 --check
  has err '[divergent-collective]'
}

test_an_undefined_value_from_a_collective_is_a_warning() {
  undefined 'if (lane >= 4) sub_group_shuffle_up(lane, 1)' 'work-item (4, 0, 0) shuffles from lane 3, which does not reach'
  undefined 'if (lane) sub_group_non_uniform_broadcast(lane, 0)' 'work-item (1, 0, 0) shuffles from lane 0, which'
  undefined 'sub_group_shuffle_xor(lane, 16)' 'work-item (0, 0, 0) shuffles from lane 16 of a sub-group of 16'
  undefined 'sub_group_broadcast(lane, 9)' 'work-item (4, 1, 0) shuffles from lane 9 of a sub-group of 8'
  undefined 'work_group_broadcast(lane, 12)' 'work-item (0, 0, 0) broadcasts from the local id (12, 0, 0) in a work-group of 12x2x1'
  undefined 'sub_group_clustered_reduce_add(lane, 3)' 'work-item (0, 0, 0) asks for clusters of 3 lanes'
  undefined 'if (lane) sub_group_non_uniform_broadcast(lane, lane)' 'work-item (2, 0, 0) passes another argument 2'
}

test_printf_in_its_corners() {
  cat >k.cl <<'END'
kernel void k(float zero) {
  printf("%v3hf|%+.1v2le|%#v3hho|%a|%f %F|%-4.2s|%05hd|%lx\n", (half3)(1, 2.5f, -3), (double2)(100, 0), (uchar3)(8, 9, 255), 0.75f,
         zero / zero, -1 / zero, "text", 65535, -1L);
  const int wide = printf("%99999d\n", 1), pointers = printf("%v2s\n", (ulong2)((ulong)"a", 1)), few = printf("%d %d\n", 1);
  printf("%d %d %d %d", wide, pointers, few, printf(""));
}
END
  expect 0 tileemu launch -q k.cl --global 1 --arg f32:0
  is out '1.000000,2.500000,-3.000000|+1.0e+02,+0.0e+00|010,011,0377|0x1.8p-1|nan -INF|te  |-0001|ffffffffffffffff
%99999d
%v2s
1 %d
-1 -1 -1 0'
}

test_old_c_compiles_with_warnings() {
  cat >k.cl <<'END'
twice(int x) { return 2 * x; }
kernel void k(global uchar *data) {
  global ushort *wide = data + 2;
  const ulong address = data;
  *wide = 'c' | 'd' << 8, *(global uchar *)address = twice('a' / 2) + 1, data[1] = 'b';
}
END
  expect 0 tileemu launch -q k.cl --global 1 --arg out:text.raw:u8:4
  is text.raw abcd
  has err "k.cl:3:18: warning: incompatible pointer types"
}

test_intels_builtins_are_known_wherever_they_are_named() {
  echo '#define CONVERT intel_convert_bfloat16_as_ushort' >other.h
  echo 'kernel void k() { printf("%x", CONVERT(1.0f)); }' >k.cl
  expect 0 tileemu launch -q k.cl --global 1 -D CONVERT=intel_convert_bfloat16_as_ushort
  is out 3f80
  sed -i '1i #include "other.h"' k.cl
  expect 0 tileemu launch -q k.cl --global 1
  is out 3f80
}

run_tests "$@"
