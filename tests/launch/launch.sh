# tileemu launch on correct kernels: their results against NumPy's, their counts, and their recordings.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# gemm KERNEL TYPE B RESULT-TYPE M N K GLOBAL [options]: runs a kernel of gemm.cl under the checker.
gemm() {
  need_data
  expect 0 tileemu launch "$KERNELS/gemm.cl" --kernel "$1" --global "$8" --check --json report.json "${@:9}" \
    --arg "in:$DATA/a_$2.npy" --arg "in:$DATA/b_$3.npy" --arg "out:c.npy:$4:$5x$6" --arg "i32:$5" --arg "i32:$6" --arg "i32:$7"
}

test_ragged_bf16_gemm() {
  gemm gemm_bf16 bf16 bf16 f32 37 56 40 64,5
  same c.npy "$DATA/c_bf16.npy"
  json report.json '.target == "bmg" and .instructions.by_mnemonic == {load2d: 120, dpas: 60, store2d: 20}'
  json report.json '.macs == 60 * 2048 and .bytes_stored == 37 * 56 * 4 and .findings == []'
  json report.json '.launch | .completed and .work_items == 320 and .work_groups == 20'
  has out dpas
}

test_ragged_int8_gemm() {
  gemm gemm_int8 int8 int8 i32 13 80 80 80,2 --target PVC
  same c.npy "$DATA/c_int8.npy"
  json report.json '.target == "pvc"'
}

test_ragged_tf32_gemm() {
  gemm gemm_tf32 tf32 tf32 f32 11 28 20 32,2 --backend reference
  same c.npy "$DATA/c_tf32.npy"
}

test_transposed_operand() {
  gemm gemm_transposed bf16 transposed f32 37 56 40 64,5
  same c.npy "$DATA/c_bf16.npy"
}

test_register_tiling() {
  gemm gemm_tiled bf16 bf16 f32 37 56 40 32,2
  same c.npy "$DATA/c_bf16.npy"
}

test_numerics_change_the_last_bits() {
  gemm gemm_bf16 bf16 bf16 f32 37 56 40 64,5 --numerics chain
  same c.npy "$DATA/c_bf16.npy" 1e-5
  expect 1 same c.npy "$DATA/c_bf16.npy"
}

test_rules_refuse_a_shape_at_its_line() {
  need_data
  expect 1 tileemu launch "$KERNELS/gemm.cl" --kernel gemm_tf32 --global 16 --rules mlir --arg "in:$DATA/a_tf32.npy" \
    --arg "in:$DATA/b_tf32.npy" --arg out:c.npy:f32:11x28 --arg i32:11 --arg i32:28 --arg i32:20
  has err "gemm.cl:$(line_of gemm.cl read_32b_8r8x1c):"
  has err illegal
  [ ! -e c.npy ]
}

# local_gemm STATUS [options]
local_gemm() {
  need_data
  expect "$1" tileemu launch "$KERNELS/gemm_local.cl" --global 64,8 --check --json report.json "${@:2}" \
    --arg "in:$DATA/a_bf16_as_floats.npy:bf16" --arg "in:$DATA/b_bf16.npy" --arg out:c.npy:f32:37x56 \
    --arg i32:37 --arg i32:56 --arg i32:40 --arg local:1024
}

test_local_memory_and_barriers() {
  local_gemm 0 --record trace.bin
  same c.npy "$DATA/c_bf16.npy"
  json report.json '.launch | .barriers == 8 * 3 * 2 and .local.stores == 512 * 3 * 10 and .bank_conflicts == 0'
  json report.json '.launch.global | .loads == 4 * 37 * 40 + 2 * 40 * 56 and .bytes_stored == 37 * 56 * 4'
  replays_alike trace.bin report.json
}

test_missing_barrier_reads_unwritten_memory() {
  local_gemm 1 -DFORGET_BARRIER
  json report.json ".findings | map([.code, .line]) | index([[\"uninitialized\", $(line_of gemm_local.cl block_read8)]])"
  has err "local 'b_tile'"
}

test_attention_step() {
  need_data
  expect 0 tileemu launch "$KERNELS/attention.cl" --global 16,2 --check --arg "in:$DATA/q.npy" --arg "in:$DATA/k.npy" \
    --arg "in:$DATA/v.npy" --arg out:o.npy:f32:13x32 --arg i32:13 --arg i32:41 --arg f32:0.25
  # The weights are rounded to halves.
  same o.npy "$DATA/o.npy" 1e-3
}

test_recording_replays_and_can_be_debugged() {
  gemm gemm_bf16 bf16 bf16 f32 37 56 40 64,5 --record trace.bin
  replays_alike trace.bin report.json
  expect 0 tileemu run trace.bin --dump C=replayed.npy
  same replayed.npy "$DATA/c_bf16.npy"
  expect 0 tileemu run --verbose trace.bin
  has out "gemm.cl:$(line_of gemm.cl bf16_matrix_mad): dpas.8x8"
}

test_every_khronos_builtin() {
  need_numpy
  local rows target
  mapfile -t rows < <("$PYTHON" "$KERNELS/khronos.py")
  for target in bmg pvc; do
    expect 0 tileemu launch blocks.cl --global 16 --target $target --json report.json --arg in:blocks_given.npy \
      --arg "out:found.npy:u32:${rows[0]}x16" --arg in:surface.npy --arg out:written.npy:u8:16x40x128
    json report.json '.instructions.by_mnemonic == {load2d: 54, store2d: 16, prefetch2d: 47} and .findings == []'
    same found.npy blocks_expected.npy
  done
  same written.npy written_expected.npy
  expect 0 tileemu launch multiplies.cl --global 16 --json report.json --arg in:multiplies_given.npy \
    --arg "out:found.npy:u32:${rows[1]}x16"
  json report.json '.instructions.by_mnemonic == {dpas: 52}'
  same found.npy multiplies_expected.npy
}

# builtins KERNEL options
builtins() {
  expect 0 tileemu launch "$KERNELS/builtins.cl" --quiet --check --json report.json --arg out:memory.raw:i32:64 --kernel "$@"
}

test_arithmetic_builtins() {
  builtins arithmetic --global 1
  is out done
  json report.json '.instructions.by_mnemonic == {sdot: 2, udot: 2, sudot: 3, sdotaccsat: 1, udotaccsat: 1, sudotaccsat: 2}'
}

test_group_builtins() {
  builtins groups --global 16,4,2 --local 8,4,1
  is out done
}

test_atomic_builtins() {
  builtins atomics --global 32 --local 32
  is out done
}

test_group_copies() {
  builtins copies --global 4,5 --local 4,5
  is out done
  json report.json '.launch.local | .stores == 21 + 2 and .bytes_stored == 21 * 4 + 2 * 8'
}

test_printf() {
  builtins printing --global 1
  is out $'-3 4294967295  1.50 text x 0xff -5000000000 100%\n1,-2,3,4 0.5,2.0 ff,10'
}

test_bank_conflicts_are_counted_by_line() {
  cat >banks.cl <<'END'
kernel void banks(local int *a) {
  const int lane = get_local_id(0);
  for (int i = 0; i < 300; i++) {
    a[lane] = 0;
    a[lane * 16] = 1;
    if (lane < 8) a[lane * 4] = 2;
    a[lane * 17] = a[0];
  }
}
END
  expect 0 tileemu launch banks.cl --global 16 --arg local:2K --json report.json
  json report.json '.launch.bank_conflict_sites | map([.line, .count]) == [[5, 300 * 15], [6, 300]]'
  has out "at banks.cl:5"
}

test_scalars_vectors_includes_and_inout() {
  mkdir include
  echo '#define OFFSET 64' >include/offset.h
  cat >add.cl <<'END'
#include "offset.h"
typedef uchar2 pair;
kernel void add(global pair *text, char2 step, ulong big, double real) {
  text[get_global_id(0)] += as_uchar2(step) + (uchar)(big == 1UL << 40 && real == 0.1 ? OFFSET / DIVISOR : 0);
}
END
  printf ABCD >text.raw
  expect 0 tileemu launch add.cl -I include -D DIVISOR=2 --cl-std CL1.2 --global 2 \
    --arg inout:text.raw --arg i8:1,-1 --arg u64:1099511627776 --arg f64:0.1
  is text.raw badc
}

test_llvm_ir_as_text_and_bitcode() {
  echo 'kernel void count(global uchar *out) { out[get_global_id(0)] = 48 + sub_group_scan_inclusive_add(1); }' >count.cl
  "$LLVM_BINDIR/clang" -cl-std=CL3.0 --target=spir64 -O2 -emit-llvm -S count.cl
  "$LLVM_BINDIR/clang" -cl-std=CL3.0 --target=spir64 -O0 -emit-llvm -c count.cl
  local file
  for file in count.ll count.bc; do
    expect 0 tileemu launch $file --global 8 --local 4 --arg "out:$file.raw:u8:8"
    is $file.raw 12341234
  done
}

# Such functions stay calls. Each must get its own copy of the structure, and the worker after it.
test_recursive_functions_pass_structures_by_value() {
  cat >k.cl <<'END'
typedef struct { int sum, steps[8]; } tally;
tally odd(tally t, char n);
tally even(tally t, char n) {
  t.sum += 100;
  if (n < 0) t.steps[-n] = odd(t, n + 1).sum + odd(t, n + 1).sum;
  return t;
}
tally odd(tally t, char n) {
  t.sum += get_global_id(0);
  return n < 0 ? even(t, n + 1) : t;
}
kernel void k() {
  const tally t = even((tally){0}, -3);
  printf("%d %d,", t.sum, t.steps[3]);
}
END
  expect 0 tileemu launch -q k.cl --global 3
  is out '100 400,100 402,100 404,'
}

test_values_that_stay_in_the_registers_between_collectives() {
  awk 'function m(r, c) { return (r * r + 3 * c + r * c) % 23 + 1 }
    function product(r, c,  k, sum) { for (k = 0; k < 32; k++) sum += m(r, k) * m(k, 32 + c); return sum }
    function chain(r, c) { return product(8 + r, c) + 40 * product(r, c) }
    BEGIN {
      for (i = 0; i < 32 * 64; i++) printf "%c", m(int(i / 64), i % 64) >"m.raw"
      for (block = 0; block < 4; block++) for (r = 0; r < 8; r++) for (c = 0; c < 16; c++) {
        reversed = product(8 + r, c) + chain(7 - r, c)
        print block == 0 ? product(8 + r, c) : block == 1 ? chain(r, c) : reversed + (block == 3) * (1 + product(r, c))
      }
    }' >expected
  expect 0 tileemu launch "$KERNELS/bundles.cl" --global 16 --check --arg in:m.raw --arg out:o.raw:i32:32x16
  od -An -v -td4 -w4 o.raw | tr -d ' ' | cmp - expected || fail "the products differ"
}

test_sums_that_go_round_a_loop() {
  awk 'BEGIN {
    for (id = 0; id < 64; id++) for (part = 0; part < 6; part++) for (i = 0; i < 8; i++) {
      start = 1000 * id + i; step = 32 * (id % 16 + 1); group = int(id % 32 / 16)
      split(5 " " 10 " " 0 " " (15 + 5 * group) " " 15 " " 4, steps)
      print (part == 4 ? 5 * start : start) + steps[part + 1] * step + 5 * (part == 3)
    }
  }' >expected
  expect 0 tileemu launch "$KERNELS/kept_sums.cl" --global 64 --local 32 --check --record k.bin \
    --arg out:o.raw:i32:64x48 --arg i32:5 --arg i32:0
  od -An -v -td4 -w4 o.raw | tr -d ' ' | cmp - expected || fail "the sums differ"
  expect 0 tileemu run k.bin
}

test_a_loops_sums_outlast_those_of_a_function_that_it_calls() {
  for kernel in by_name by_pointer; do
    expect 0 tileemu launch "$KERNELS/called_sums.ll" -k $kernel --global 16 --arg out:o.raw:i32:16 --arg i32:3
    od -An -v -td4 -w4 o.raw | tr -d ' ' | uniq >sums
    is sums $((1000 + 3 * 32))
  done
}

run_tests "$@"
