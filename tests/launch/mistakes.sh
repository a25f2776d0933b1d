# tileemu launch on wrong kernels and wrong calls.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# launch_mistake STATUS KERNEL [options]
launch_mistake() {
  expect "$1" tileemu launch "$KERNELS/mistakes.cl" --kernel "$2" --global 32 --local 32 --arg out:data.npy:f32:32 \
    --json report.json "${@:3}"
}

# mistake KERNEL CODE TEXT [options]: the checker reports the kernel's marked line, and nothing once it is mended.
mistake() {
  local line
  line=$(line_of mistakes.cl "// $1\$")
  launch_mistake 0 "$1" --check -DMENDED "${@:4}"
  is err ''
  launch_mistake 1 "$1" --check "${@:4}"
  has err "mistakes.cl:$line: "
  has err "$3"
  [ -z "$2" ] || json report.json ".findings | map([.code, .line]) == [[\"$2\", $line]]"
}

test_global_memory_out_of_bounds() {
  mistake before_the_start out-of-bounds "work-item (0, 0, 0) reads 4 bytes at offset -4 of 'data'"
  mistake long_run out-of-bounds "reads 128 bytes at offset 64 of 'data'"
  mistake past_the_end out-of-bounds "work-item (30, 0, 0) writes 4 bytes at offset 128 of 'data' (128 bytes"
  json report.json '.findings[0].count == 2 and .launch.completed'
}

test_out_of_bounds_stops_an_unchecked_kernel_and_keeps_its_file() {
  echo old >data.npy
  launch_mistake 1 past_the_end
  has err "error: work-item (30, 0, 0)"
  json report.json '.findings[0].code == "out-of-bounds" and (.launch.completed | not)'
  is data.npy old
}

test_a_read_that_is_partly_outside_gives_the_rest() {
  cat >k.cl <<'END'
kernel void k(global uint *out) {
  out[get_global_id(0)] = 1 + get_global_id(0);
  barrier(CLK_GLOBAL_MEM_FENCE);
  const uint block = intel_sub_group_block_read(out + 12), vector = vload4(0, out + 14).y;
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[get_global_id(0)] = 100 * block + vector;
}
END
  expect 0 tileemu launch k.cl --check --disable out-of-bounds --global 16 --arg out:o.raw:i32:16
  [ "$(od -An -td4 -j12 -N8 o.raw | xargs)" = "1616 16" ]
}

test_local_and_private_memory_out_of_bounds() {
  mistake local_overrun out-of-bounds "work-item (31, 0, 0) writes 4 bytes at offset 128 of local 'first'"
  mistake private_overrun out-of-bounds "work-item (4, 0, 0) reads 4 bytes at offset 16 of a private variable"
  mistake small_destination out-of-bounds "writes 8 bytes at offset 0 of a private variable (4 bytes)"
}

test_block_outside_its_buffer() {
  mistake tall_surface out-of-bounds "in sub-group 0 of work-group (0, 0, 0)"
  has err '#PF'
}

test_surface_rule_is_a_warning() {
  mistake narrow_surface surface-rule "32"
  launch_mistake 0 narrow_surface
  has err '[surface-rule]'
}

test_unwritten_local_memory() {
  mistake unwritten uninitialized "work-item (0, 0, 0) reads 4 bytes at offset 124 of local 'shared'"
  launch_mistake 0 unwritten --check --disable uninitialized
  mistake unwritten_component uninitialized "at offset 0 of local 'shared'"
  mistake unwritten_structure uninitialized "work-item (31, 0, 0) reads 8 bytes"
}

test_suppressed_findings_take_no_room() {
  {
    echo 'kernel void k(global float *data, int wrong) {'
    seq -f 'data[%g] = 1;' 32 331
    printf '#line 7 "other.cl"\nif (wrong) data[-1] = 1;\n}\n'
  } >many.cl
  local run=(tileemu launch many.cl --global 1 --arg out:data.npy:f32:32 --check --suppress many.cl --json report.json)
  expect 0 "${run[@]}" --arg s32:0
  expect 1 "${run[@]}" --arg s32:1
  json report.json '[.findings[] | [.code, .line]] == [["out-of-bounds", 7]] and .findings_dropped == 0'
}

test_divergent_collectives() {
  mistake some_lanes divergent-collective "only 4 of the 16 lanes of the sub-group reach"
  has err "work-item (20, 0, 0) has returned"
  mistake both_branches divergent-collective "work-item (3, 0, 0) waits at"
  mistake absent_source divergent-collective "work-item (0, 0, 0) shuffles from lane 8"
  mistake varying_coordinate divergent-collective "work-item (1, 0, 0) passes another argument 5"
  launch_mistake 1 some_lanes -DMENDED --local 8
  has err "a sub-group of 8 lanes"
}

test_divergent_barriers() {
  mistake uneven_loop divergent-collective "only 8 of the 16 lanes"
  mistake early_return divergent-collective "only 16 of the 32 work-items"
  mistake no_arrival divergent-collective "work-item (16, 0, 0) does not arrive"
}

test_only_xe2_passes_a_split_barrier_without_a_sub_group_that_has_ended() {
  mistake early_end divergent-collective "work-item (0, 0, 0) does not arrive"
  launch_mistake 0 early_end --json report.json
  has err "Its sub-group has ended"
  json report.json '.launch | .completed and .barriers == 3'
  launch_mistake 1 early_end --target pvc
}

test_a_hopeless_spin_is_reported() {
  mistake spin_past_a_barrier divergent-collective "work-item (16, 0, 0) spins on memory"
  mistake later_group divergent-collective "work-item (0, 0, 0) spins on memory" --local 16
}

test_private_memory_out_of_bounds_through_a_pointer() {
  cat >k.cl <<'END'
void put(int *to, int index, int depth) { if (depth) put(to, index, depth - 1); else to[index] = 1; }
kernel void k(global int *out, int index) {
  int small[4] = {0}, large[64] = {0};
  int *chosen = out[0] ? large : small;
  chosen[index] = 2;
  put(large, 16 * index, out[0] + 2);
  out[0] = small[3] + large[48];
}
END
  expect 0 tileemu launch k.cl --global 1 --arg out:o.raw:i32:1 --arg i32:3
  [ "$(od -An -td4 o.raw)" -eq 3 ]
  expect 1 tileemu launch k.cl --global 1 --arg out:o.raw:i32:1 --arg i32:4
  has err "k.cl:5: error: work-item (0, 0, 0) writes 4 bytes at offset 16 of a private variable (16 bytes)"
}

test_crashes_name_the_work_item() {
  mistake null_pointer out-of-bounds "work-item (5, 0, 0) writes 4 bytes at address 0x0"
  mistake trap '' "in work-item (7, 0, 0)"
  mistake endless_recursion '' "in work-item (3, 0, 0)"
}

# refused TEXT ARGUMENTS...
refused() {
  expect 2 tileemu launch "${@:2}"
  has err "$1"
}

test_wrong_arguments_name_the_parameter() {
  need_data
  cat >k.cl <<'END'
__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void k(global const float *input, global int *output, local int *scratch, short count) {}
END
  "$LLVM_BINDIR/clang" --target=spir64 -cl-kernel-arg-info -emit-llvm -c k.cl
  local good=("in:$DATA/a_tf32.npy" out:o.npy:i32:4x4 local:64 i16:3) arguments index wrong text
  expect 0 tileemu launch k.bc --global 16 "${good[@]/#/--arg=}"
  rm o.npy
  while read -r index wrong text; do
    arguments=("${good[@]}")
    arguments[index]=$wrong
    refused "$text" k.bc --global 16 "${arguments[@]/#/--arg=}"
  done <<END
0 in:$DATA/a_bf16.npy 'input' (float*): the array holds u16, and the kernel takes f32
0 in:absent.npy 'input' (float*): absent.npy
0 f32:1 'input' (float*): it takes an array
0 out:o.npy:f32:4 'input' (float*): it is const
1 out:o.npy:f32:4 'output' (int*): the array holds f32
1 out:o.npy:i32 'output' (int*): an output needs a file, a type and a shape
1 out:o.npy:i32:4x0 'output' (int*): the array is empty
1 out:o.npy:i32:999999999999x999999999999 'output' (int*): the array is too large
1 out:nowhere/o.npy:i32:4 'output' (int*): nowhere/o.npy
2 local:1M 'scratch' (int*): a work-group has 131072 bytes
2 i32:64 'scratch' (int*): it takes local memory
3 i32:3 'count' (short): it takes a scalar such as i16:1
3 i16:70000 'count' (short):
3 i16:1,2 'count' (short): it takes 1 value
END
  refused "there is none for 'output'" k.bc --global 16 --arg "${good[0]}"
  echo 'kernel void k(global ushort *a) {}' >bf16.cl
  refused "write in:$DATA/a_tf32.npy:bf16" bf16.cl --global 1 --arg "${good[0]}"
  refused "not 5" k.bc --global 16 "${good[@]/#/--arg=}" --arg i32:1
  refused "--global" k.bc "${good[@]/#/--arg=}"
  refused "24 is not a multiple of the --local size 16" k.bc --global 24 "${good[@]/#/--arg=}"
  refused "requires work-groups of 16,1,1, not 8,1,1" k.bc --global 16 --local 8 "${good[@]/#/--arg=}"
  [ "$(echo o.npy*)" = 'o.npy*' ]
}

test_wrong_calls() {
  local gemm=$KERNELS/gemm.cl
  refused "absent.cl: No such file" absent.cl
  refused "must end in .cl" "$KERNELS/reference.py"
  cp "$gemm" GEMM.CL
  refused "--kernel: gemm_bf16, gemm_int8" GEMM.CL
  refused "X[,Y[,Z]]" "$gemm" --global 1,2,3,4
  refused "--kernel: gemm_bf16, gemm_int8" "$gemm"
  refused "no kernel 'gem'" "$gemm" --kernel gem
  refused "an Xe target such as bmg, not spr" "$gemm" --target spr
  refused "--numerics llvm" "$gemm" --numerics llvm
  refused "are for MLIR" "$gemm" --entry main
  refused "launches its own kernels" "$KERNELS/amx.mlir" --global 16
  expect 0 tileemu launch --help
  has out "out:FILE:TYPE:SHAPE"
}

test_kernels_that_cannot_be_compiled() {
  printf 'kernel void k() {\n  nothing = 1;\n}\n' >syntax.cl
  refused "syntax.cl:2:3: error: use of undeclared identifier 'nothing'" syntax.cl --global 1
  printf 'int first(int), second(int);\nkernel void k() {\n  printf("started");\n  first(second(1));\n}\n' >missing.cl
  refused "missing.cl:4: the kernel calls 'second', 'first'" missing.cl --global 1
  is out ''
  echo '__attribute__((intel_reqd_sub_group_size(8))) kernel void k() {}' >narrow.cl
  refused "sub-groups of 8" narrow.cl --global 8
  echo 'kernel void k() { local int big[40000]; big[0] = 1; }' >big.cl
  refused "160000 bytes" big.cl --global 1
  echo 'kernel void k() {}' >empty.cl
  refused "1 to 1024 work-items" empty.cl --global 64,32 --local 64,32
  seq -f 'int p%g' 2049 | paste -sd, | sed 's/.*/kernel void k(&) {}/' >wide.cl
  refused "wide.cl:1: a function needs a fixed number of parameters, and at most 2048" wide.cl --global 1
  echo 'define void @k( {' >broken.ll
  refused "broken.ll:" broken.ll --global 1
  echo 'target triple = "x86_64-pc-linux-gnu"' >host.ll
  refused "--target=spir64" host.ll --global 1
}

run_tests "$@"
