# The other spellings of Xe's instructions, in sub-groups of 16 and 32. They are LLVM IR, and need no translator.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# agrees GENERATOR LANES [options]: the kernel that it writes leaves the bytes that it expects, with no finding.
agrees() {
  need_numpy
  local size first
  size=$("$PYTHON" -B "$TOP_SRCDIR/tests/launch/spellings/$1.py" "$2")
  expect 0 tileemu launch kernel.ll --global "$2" --local "$2" --rules hw --check --json report.json "${@:3}" \
    --arg in:given.npy --arg "out:found.bin:u8:$size"
  first=$({ cmp -l found.bin expected.bin || true; } | awk 'NR == 1 { print $1 }')
  [ -z "$first" ] || fail "with $2 lanes, this differs: $(awk -v at="$first" '$1 >= at { print; exit }' parts)"
  cmp found.bin expected.bin
}

test_blocks() {
  for lanes in 16 32; do
    agrees blocks $lanes --record trace.bin
    json report.json '.instructions.by_mnemonic | .load2d == 9 * 5 + 6 and .store2d == 3 * 5 and .prefetch2d == 4'
    replays_alike trace.bin report.json
  done
  agrees blocks 16 --target pvc
}

test_multiplies() {
  agrees multiplies 16
  json report.json '.instructions.by_mnemonic.dpas == 10 * 5 - 1'
  agrees multiplies 32
}

test_cooperative_matrices() {
  for lanes in 16 32; do
    agrees cooperative $lanes --record trace.bin
    json report.json '.instructions.by_mnemonic | .dpas == 2 * 5 + 1 + 8 and .load2d > 0 and .store2d > 0 and .gather > 0'
    replays_alike trace.bin report.json
  done
}

test_visa() { for lanes in 16 32; do agrees visa $lanes; done; }

test_other_spirv_names() { for lanes in 16 32; do agrees others $lanes; done; }

# stops STATUS LANES STATEMENTS TEXT...: a kernel with these statements on its third line ends so.
stops() {
  printf '%s\n' "${PRELUDE:-}" "__attribute__((intel_reqd_sub_group_size($2))) kernel void k(global int *p) {" "$3" '}' >k.cl
  expect "$1" tileemu launch k.cl --global "$2" --rules hw --arg out:p.npy:i32:1024
  has err k.cl:3:
  for text in "${@:4}"; do has err "$text"; done
}

test_opencl_defines_blocks_and_dpas_only_for_16_lanes() {
  stops 2 32 'uint x[8]; intel_sub_group_2d_block_read_32b_8r16x1c(p, 64, 8, 64, (int2)0, x);' \
    'intel_sub_group_2d_block_read_32b_8r16x1c: cl_intel_subgroup_2d_block_io defines it only for sub-groups of 16'
  stops 2 32 '*p = intel_sub_group_i8_i8_matrix_mad_k32((short)1, (int8)1, 0);' 'this kernel has 32'
}

test_operands_that_do_not_suit_the_instruction() {
  PRELUDE='int __spirv_SubgroupMatrixMultiplyAccumulateINTEL(int, short, int8, int, int);'
  stops 2 16 '*p = __spirv_SubgroupMatrixMultiplyAccumulateINTEL(16, 1, 1, 0, 0x30);' 'K is 32 for u8 by u8, not 16'
  stops 2 16 '*p = __spirv_SubgroupMatrixMultiplyAccumulateINTEL(32, 1, 1, 0, 0);' 'operand mask 0x0'
  stops 2 32 '*p = __spirv_SubgroupMatrixMultiplyAccumulateINTEL(32, 1, 1, 0, 0x30);' 'takes 512 bytes for B'
  PRELUDE='void __spirv_Subgroup2DBlockPrefetchINTEL(int, int, int, int, global void *, int, int, int, int2);'
  stops 2 16 '__spirv_Subgroup2DBlockPrefetchINTEL(4, *p, 8, 1, p, 64, 8, 64, 0);' 'must be constants'
  stops 1 16 '__spirv_Subgroup2DBlockPrefetchINTEL(4, 16, 99, 1, p, 64, 8, 64, 0);' illegal
  PRELUDE='int __builtin_IB_subgroup_block_read_flat_u32_m8k16v1(long, int, int, int, int2);'
  stops 2 16 '*p = __builtin_IB_subgroup_block_read_flat_u32_m8k16v1((long)p, 63, 7, 63, 0);' 'takes 512 bytes'
}

test_only_khronos_spellings_are_held_to_its_pitch_on_pvc() {
  printf '%s\n' 'int __builtin_IB_subgroup_block_read_flat_u32_m1k16v1(long, int, int, int, int2);' \
    'void __spirv_Subgroup2DBlockLoadINTEL(int, int, int, int, global void *, int, int, int, int2, private void *);' \
    'kernel void k(global int *p) { int x = __builtin_IB_subgroup_block_read_flat_u32_m1k16v1((long)p, 63, 1, 71, 0);' \
    '__spirv_Subgroup2DBlockLoadINTEL(4, 16, 1, 1, p, 64, 2, 72, 0, &x); }' >k.cl
  expect 1 tileemu launch k.cl --global 16 --target pvc --rules hw --check --json report.json --arg out:p.npy:i32:64
  json report.json '.findings | map([.code, .line]) == [["surface-rule", 4]]'
}

test_assembly_that_is_not_covered_is_refused_with_its_text() {
  stops 2 16 '__asm__ volatile("fence_sw\n  lzd (M1, %1) %0(0,0)<1> 1:ud\x1b" : "=rw"(*p) : "P"(16));' \
    'inline assembly: tileemu does not cover this instruction: lzd (M1, 16) $0(0,0)<1> 1:ud?'
  stops 2 16 '__asm__("mov (M1, 16) %0(0,1)<1> 1:d" : "=rw"(*p));' 'a region ends at byte 68 of a variable of 64'
  stops 2 16 '__asm__("mov (M1, 16) %0(0,0)<1> V(0,0)<1;1,0>" : "=rw"(*p));' "'V' is not declared"
  stops 2 16 '__asm__("add (M1, 16) %0(0,0)<1> 1:d 1.0:f" : "=rw"(*p));' 'mixes integers and floats'
  stops 2 16 '__asm__("mov (M1, 16) %0(0,0)<1> 1:d" : "=r"(*p));' 'operand 0 must be'
  stops 2 16 '__asm__("lsc_load_block2d.ugm (M1,1) %0:d32.16x8nn flat[%1]" : "=rw"(*p) : "rw.u"((int8)0));' \
    'the block takes 512 bytes, and its variable has 64'
}

test_mistakes_in_assembly_stop_the_kernel() {
  stops 1 16 '__asm__("lsc_load_block2d.ugm (M1,1) %0:d32.16x1nn flat[%1]" : "=rw"(*p) : "rw.u"((int8)0));' \
    'payload was made for a block of 1r1x1c, but the instruction has 1r16x1c'
  stops 1 16 '__asm__("lsc_load.ugm (M1, 16) %0:d32 flat[%1]:a64" : "=rw"(*p) : "rw"(p + 1020 + get_local_id(0)));' 4096
  stops 1 16 'if (get_local_id(0) & 1) __asm__("mov (M1_NM, 16) %0(0,0)<1> 1:d" : "=rw"(*p));' lanes
}

# matrix_kernel TYPE INSTRUCTION...
matrix_kernel() {
  local type="target(\"spirv.CooperativeMatrixKHR\", $1)"
  printf '%s\n' 'declare MATRIX @__spirv_CooperativeMatrixLoadKHR(ptr addrspace(1), i32, i64)' \
    'define spir_kernel void @k(ptr addrspace(1) %p) {' "${@:2}" 'ret void }' | sed "s/MATRIX/$type/g" >k.ll
}

test_cooperative_matrices_that_cannot_run() {
  local load='call MATRIX @__spirv_CooperativeMatrixLoadKHR(ptr addrspace(1) %p, i32'
  launch() { expect "$1" tileemu launch k.ll --global 16 --rules hw --arg out:p.npy:f32:127 "${@:2}"; }
  matrix_kernel 'float, 3, 12, 12, 2' "$load 0, i64 16)"
  launch 2
  has err 'DPAS has no tiles for target("spirv.CooperativeMatrixKHR", float, 3, 12, 12, 2)'
  matrix_kernel 'float, 3, 8, 16, 2' '%m = alloca [2 x MATRIX]' '%second = getelementptr i8, ptr %m, i64 8'
  launch 2
  has err 'a matrix has no size'
  matrix_kernel 'float, 3, 8, 16, 2' "$load 2, i64 16)"
  launch 1
  has err 'has the layout 2'
  for order in 0 1; do
    matrix_kernel 'float, 3, 8, 16, 2' "$load $order, i64 16)"
    launch 1
    has err 508
  done
  matrix_kernel 'float, 3, 4, 16, 2' "$load 0, i64 19)"
  launch 1 --check
  has err 'pitch 76 is not a multiple of 16'
}

test_fast_math_flags_change_nothing() {
  cat >k.ll <<'END'
declare <4 x float> @llvm.sqrt.v4f32(<4 x float>)
define spir_kernel void @k(ptr addrspace(1) %out, <4 x float> %a, <4 x float> %b) {
  %quotient = fdiv fast <4 x float> %a, %b
  %sum = fadd fast <4 x float> %a, %b
  %difference = fsub fast <4 x float> %sum, %b
  %root = call fast <4 x float> @llvm.sqrt.v4f32(<4 x float> %b)
  %first = shufflevector <4 x float> %quotient, <4 x float> %difference, <4 x i32> <i32 0, i32 1, i32 6, i32 7>
  %all = shufflevector <4 x float> %first, <4 x float> %root, <5 x i32> <i32 0, i32 1, i32 2, i32 3, i32 5>
  store <5 x float> %all, ptr addrspace(1) %out
  ret void
}
END
  expect 0 tileemu launch k.ll --global 1 --arg out:o.raw:f32:5 --arg f32:41,1,7,3 --arg f32:41,inf,1e30,1
  [ "$(od -An -tx4 o.raw | xargs)" = "3f800000 00000000 00000000 40400000 7f800000" ]
}

# 0 / 0 and the root of -1 are NaNs, whatever a phi or a call has promised.
test_fast_math_flags_hide_no_nan() {
  cat >k.ll <<'END'
declare spir_func float @_Z4sqrtf(float)
define spir_kernel void @k(ptr addrspace(1) %out, float %zero, float %negative) {
entry:
  %divides = fcmp oeq float %zero, 0.0
  br i1 %divides, label %divide, label %join
divide:
  %quotient = fdiv float %zero, %zero
  br label %join
join:
  %chosen = phi fast float [ %quotient, %divide ], [ 1.0, %entry ]
  %root = call fast spir_func float @_Z4sqrtf(float %negative)
  %first = fcmp uno float %chosen, %chosen
  %second = fcmp uno float %root, %root
  %one = insertelement <2 x i1> poison, i1 %first, i32 0
  %both = insertelement <2 x i1> %one, i1 %second, i32 1
  %answers = zext <2 x i1> %both to <2 x i32>
  store <2 x i32> %answers, ptr addrspace(1) %out
  ret void
}
END
  expect 0 tileemu launch k.ll --global 1 --arg out:o.raw:u32:2 --arg f32:0 --arg f32:-1
  [ "$(od -An -tu4 o.raw | xargs)" = "1 1" ] || fail "a NaN went unseen: $(od -An -tu4 o.raw | xargs)"
}

test_a_mode_that_would_be_ignored_is_refused() {
  cat >k.ll <<'END'
declare half @llvm.experimental.constrained.fptrunc.f16.f32(float, metadata, metadata)
define spir_kernel void @narrow(ptr addrspace(1) %out, float %x) strictfp {
  %y = call half @llvm.experimental.constrained.fptrunc.f16.f32(float %x, metadata !"round.towardzero", metadata !"fpexcept.ignore") strictfp
  store half %y, ptr addrspace(1) %out
  ret void
}
define spir_kernel void @plain() { ret void }
define spir_kernel void @toward_zero() { ret void }
!spirv.ExecutionMode = !{!0, !1}
!0 = !{ptr @toward_zero, i32 4463, i32 32}
!1 = !{ptr @plain, i32 4462, i32 32}
END
  expect 2 tileemu launch k.ll -k narrow --global 1 --arg out:o.raw:f16:1 --arg f32:1
  has err "constrained.fptrunc.f16.f32: tileemu rounds only to nearest-even"
  expect 2 tileemu launch k.ll -k toward_zero --global 1
  has err "the execution mode RoundingModeRTZ"
  expect 0 tileemu launch k.ll -k plain --global 1
}

test_a_failed_assertion_stops_the_kernel_though_its_library_would_return() {
  cat >k.cl <<'END'
#ifdef LINKED
void __devicelib_assert_fail(constant char *condition, constant char *file, int line, constant char *function) {}
#define FAIL __devicelib_assert_fail
#else
void __assert_fail(constant char *condition, constant char *file, int line, constant char *function);
#define FAIL __assert_fail
#endif
kernel void k(int limit) {
  if (get_global_id(0) >= limit) FAIL("i < limit", "main.cpp", 41, "k");
}
END
  expect 0 tileemu launch k.cl --global 8 --arg i32:8 -DLINKED
  for how in LINKED DECLARED; do
    expect 1 tileemu launch k.cl --global 8 --arg i32:5 -D$how
    has err "k.cl:9: error: the assertion 'i < limit' of main.cpp:41 failed"
    has err "work-item (5, 0, 0)"
  done
}

run_tests "$@"
