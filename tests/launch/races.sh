# Races and alignment in kernels.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# found KERNEL CODE TEXT...: the kernel has that one finding, and its mended twin has none.
found() {
  local text call=(tileemu launch -q --check --json report.json "$KERNELS/races.cl" -k "$1" --global 64 --local 32 --arg out:o.raw:i32:256)
  expect 1 "${call[@]}"
  json report.json "[.findings[] | select(.line == $(line_of races.cl "[/,] $1: here")) | .code] == [\"$2\"] and all(.findings[]; .code == \"$2\")"
  for text in "${@:3}"; do has err "$text"; done
  [ "$2" != data-race ] || has err "races.cl:$(line_of races.cl "[/,] $1: there"), and nothing orders the two"
  expect 0 "${call[@]}" -DMENDED
}

test_between_sub_groups() {
  found read_after_write data-race "work-item (16, 0, 0) reads 4 bytes at offset 0 of local 'shared'" \
    "work-item (0, 0, 0) of another sub-group writes"
  found write_after_read data-race "another work-item of another sub-group reads"
  found too_narrow_a_barrier data-race "put barrier(CLK_GLOBAL_MEM_FENCE)"
}

test_between_lanes() {
  found lanes data-race "sub_group_barrier"
  found bytes data-race "writes 1 byte"
  found components data-race "the same sub-group"
}

test_between_work_groups() { found work_groups data-race "barriers do not order work-groups"; }

test_inputs_that_every_work_group_reads() {
  found read_by_all data-race "another work-group reads"
  found read_again data-race "the same sub-group writes"
}

test_fence_flags() { found flag data-race "lacks CLK_GLOBAL_MEM_FENCE"; }
test_the_same_value_is_no_race() { found same_value data-race "offset 800"; }

test_split_barriers() {
  found split data-race "local 'shared'"
  found split_flag data-race "lacks CLK_GLOBAL_MEM_FENCE"
  found late_reader data-race "another sub-group reads"
}

test_a_fence_covers_only_its_own_earlier_accesses() {
  found early_fence data-race "lacks CLK_GLOBAL_MEM_FENCE"
  found lone_fence data-race "the same sub-group"
  found split_fence data-race "lacks CLK_GLOBAL_MEM_FENCE"
}

test_a_fence_has_its_flags_and_its_scope() {
  found fence_flag data-race "lacks CLK_GLOBAL_MEM_FENCE"
  found release_flag data-race "another sub-group"
  found acquire_flag data-race "another sub-group"
  found release_scope data-race "another work-group"
  found acquire_scope data-race "another work-group"
}

test_the_scope_of_a_sub_group() {
  found barrier_scope data-race "or the scope of the work-group"
  found counter_scope data-race "another sub-group updates"
  found fence_scope data-race "another sub-group"
}

test_several_locks() {
  found wrong_lock data-race "offset 8"
  json report.json '[.gaps[].code] == ["races-unchecked"]'
  expect 0 tileemu launch -q --check "$KERNELS/races.cl" -k relay --global 64 --local 32 --arg out:o.raw:i32:256
  has err "only atomics put this access after another"
}

test_a_race_that_takes_another_order() {
  found late_start data-race "work-item (0, 0, 0) writes 4 bytes"
  [ "$(od -An -v -td4 -w4 -N256 o.raw | sort -u | tr -d ' ')" = 32 ] || fail "the second run left its stores"
  found same_value_backward data-race
}

test_the_last_of_several_readers_may_write() {
  found last_reader data-race "reads"
  found waiting_reader data-race "reads"
}

test_atomics_against_other_accesses() {
  found counter data-race "updates 4 bytes"
  found total data-race "updates at"
  found scope data-race "atomics of the device's scope"
}

# As the SPIR-V translator gives atomic_inc, from OpenCL C (3) and from SYCL (4).
test_an_old_atomic_keeps_its_scope_through_spirv() {
  local language
  for language in 3 4; do
    cat >k.ll <<END
target triple = "spir64-unknown-unknown"
define spir_kernel void @k(ptr addrspace(1) %p) {
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("work_group") monotonic
  ret void
}
!spirv.Source = !{!0}
!0 = !{i32 $language, i32 102000}
END
    expect $((language - 3)) tileemu launch -q --check k.ll --global 32 --local 16 --arg out:o.raw:i32:1
  done
  has err "[data-race]"
}

test_what_atomics_order() {
  found last_group data-race "another work-group"
  found message data-race "offset 4"
  found lock data-race "offset 4"
}

test_asynchronous_copies() {
  found unawaited_copy data-race "wait_group_events after it"
  found early_copy data-race "needs a barrier before it"
}

test_blocks() {
  found block_1d data-race "reads 64 bytes"
  found block_2d data-race "writes 64 bytes"
}

test_alignment() {
  found vector misaligned "reads 16 bytes at offset 8 of 'out'"
  found structure misaligned "a multiple of 8"
  echo 'kernel void k(global char *p) { atomic_inc((global int *)(p + 62)); }' >k.cl
  expect 1 tileemu launch k.cl --global 1 --arg out:o.raw:i8:128
  has err "k.cl:1: error: work-item (0, 0, 0) updates 4 bytes at offset 62"
}

# doubted KERNEL CODE TEXT OPTION...: it has no finding, and that one gap.
doubted() {
  expect 0 tileemu launch -q --check --json report.json "$KERNELS/races.cl" -k "$1" --local 32 --arg out:o.raw:i32:256 "${@:4}"
  json report.json "[.gaps[].code] == [\"$2\"]"
  has err "races.cl:$(line_of races.cl "[/,] $1: here"): $3"
}

test_alignment_that_clang_does_not_state() {
  doubted cast alignment-unchecked "an access through a cast" --global 64
  expect 0 tileemu launch -q --check "$KERNELS/races.cl" -k cast --global 64 --local 32 --arg out:o.raw:i32:256 -DMENDED
  [ ! -s err ]
}

test_private_memory() {
  found private_array misaligned "offset 8 of a private variable"
  found private_choice misaligned "offset 4 of a private variable"
  found accumulator uninitialized "work-group (0, 0, 0)"
  found partly_written uninitialized "work-group (1, 0, 0)"
  doubted padding unwritten-unchecked "unwritten bytes of a private variable" --global 64
  expect 0 tileemu launch -q --check "$KERNELS/races.cl" -k partly_written --global 48 --local 16 --arg out:o.raw:i32:256 -DMENDED
  has err "only in the first and the last work-group"
  echo 'kernel void k(global int *p) { int a[64] = {0}; a[*p & 63] = 1; p[1 + get_global_id(0)] = a[*p >> 6]; }' >k.cl
  expect 0 tileemu launch -q --check k.cl --global 48 --local 16 --arg out:o.raw:i32:64
  [ ! -s err ]
}

test_every_barrier_of_a_gemm_is_needed() {
  printf '.buffer A bf16 32x64 = fill 0.5\n.buffer B bf16 64x32 = fill 2\n' | tileemu run -q - --dump A=A.npy --dump B=B.npy
  local line call=(tileemu launch -q --check k.cl --global 32,4 --arg in:A.npy --arg in:B.npy --arg out:C.npy:f32:32x32
    --arg i32:32 --arg i32:32 --arg i32:64 --arg local:1024)
  cp "$KERNELS/gemm_local.cl" k.cl
  expect 0 "${call[@]}"
  [ "$(grep -c 'barrier(' k.cl)" = 2 ]
  for line in $(grep -n 'barrier(' k.cl | cut -d: -f1); do
    sed "${line}d" "$KERNELS/gemm_local.cl" >k.cl
    expect 1 "${call[@]}"
    has err "[data-race]"
  done
}

run_tests "$@"
