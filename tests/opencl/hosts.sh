# Real hosts, unchanged.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

test_clinfo() {
  need clinfo
  need_plain_driver
  expect 0 gpu -- clinfo
  has out "tileemu (emulates Intel Battlemage)"
  has out cl_intel_subgroup_2d_block_io
  grep -qE 'Image support +No' out
  grep -qE 'Number of platforms +1$' out
  lacks out "error -"
  has err "no kernel ran"
  expect 0 tileemu exec --target pvc -- clinfo -l
  has out "Ponte Vecchio"
}

test_a_c_host_with_a_ragged_gemm() {
  host gemm
  expect 0 gpu --check --must-run dpas --json report.json --record r.bin -- "$SCRATCH/gemm" "$KERNELS/gemm.cl" gemm_bf16 37 56 88 8 16
  has out correct
  json report.json '.kernels == [{name: "gemm_bf16", launches: 1, failures: 0, work_items: 320, instructions: 380, multiplies: 120, macs: 245760}]'
  replays_alike r.bin report.json
  printf 'break gemm.cl:13\ncontinue\n' | tileemu debug r.bin >out
  has out "gemm.cl:13: before #3 dpas"
  tileemu disasm r.bin >text
  has text ".buffer C f32"
}

test_pyopencl_with_a_ragged_gemm() {
  need_plain_driver
  local python
  for python in python3 /usr/bin/python3 ''; do [ -z "$python" ] || ! "$python" -c 'import pyopencl' 2>/dev/null || break; done
  [ -n "$python" ] || skip "pyopencl is not installed"
  HOME=$PWD expect 0 gpu --check --must-run dpas -- "$python" "$HOSTS/gemm.py" "$KERNELS/gemm.cl"
  has out correct
}

test_clblast() {
  host clblast -lclblast
  expect 0 gpu --check --json report.json -- "$SCRATCH/clblast"
  has out correct
  json report.json '[.kernels[].name] | index("Xdot") and any(startswith("Xgemm"))'
}

test_without_exec_the_driver_prints_for_itself() {
  host careless
  local driver
  driver=$(find "$(dirname "$TILEEMU")"/{.libs,../lib/tileemu} -name tileemu-opencl.so 2>/dev/null | head -n 1)
  echo "$driver" >own.icd
  echo 'kernel void k(global int *out) { out[9] = 1; }' >k.cl
  OCL_ICD_VENDORS=$PWD expect 0 "$SCRATCH/careless" k.cl 4 k
  has out "k: -5 -14"
  has err "k.cl:1: error: work-item (0, 0, 0) writes"
}

run_tests "$@"
