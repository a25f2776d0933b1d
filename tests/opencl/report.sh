# What `exec --target bmg` reports of a process tree.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# The kernels lie in a folder of their own, and are named only on the command line.
prepare() {
  host careless
  mkdir kernels
  cat >kernels/k.cl <<'END'
kernel void fine(global int *out) { out[get_global_id(0)] = intel_sub_group_i8_i8_matrix_mad_k32((short)1, (int8)1, 0); }
kernel void overrun(global int *out) {
  out[get_global_id(0) + 1] = 1;
}
int nobody_defines(int);
kernel void unknown(global int *out) { *out = nobody_defines(1); }
kernel void size(global int *out) { *out = get_max_sub_group_size(); }
END
  CARELESS=$SCRATCH/careless
}

test_a_stop_fails_the_run_though_the_host_ignores_it() {
  prepare
  expect 1 gpu -q --json report.json -- "$CARELESS" kernels/k.cl 16 overrun fine
  has out "overrun: -5 -14"
  has out "fine: 0 0"
  has err "kernels/k.cl:3: error: work-item (15, 0, 0) writes 4 bytes at offset 64 of 'out'"
  json report.json '.exit_status == 0 and .launch.completed == false and .findings[0].code == "out-of-bounds" and .stops[0].line == 3'
  expect 7 gpu -- sh -c "$CARELESS kernels/k.cl 16 overrun; exit 7"
}

test_a_refusal_does_too_but_only_if_the_kernel_is_launched() {
  prepare
  expect 1 gpu --json report.json -- "$CARELESS" kernels/k.cl 16 unknown
  has out "unknown: -45 -14"
  has err "kernels/k.cl:6: the kernel calls 'nobody_defines'"
  json report.json '(.refusals | length) == 1 and .kernels[0].failures == 1'
  expect 0 gpu -- "$CARELESS" kernels/k.cl 16 fine
  printf '\3\2\43\7 not a module at all' >bad.spv
  expect 1 gpu -- "$CARELESS" bad.spv 16 k
  has err "tileemu: refused: "
}

test_a_failed_build_is_named_and_left_to_the_host() {
  host careless
  echo 'kernel void k(global int *out) { *out = missing; }' >k.cl
  expect 0 gpu -q -- sh -c "$SCRATCH/careless k.cl 1 k; true"
  has out "k.cl:1:"
  has err "tileemu: a build failed: k.cl:1:"
}

test_one_report_for_the_tree() {
  prepare
  expect 1 gpu --check --json report.json --record r.bin -- sh -c \
    "$CARELESS kernels/k.cl 32 fine overrun & $CARELESS kernels/k.cl 16 fine fine overrun; wait"
  json report.json '.processes == 2 and [.kernels[] | [.name, .launches, .multiplies]] == [["fine", 3, 4], ["overrun", 2, 0]]'
  json report.json '[.findings[] | [.line, .count]] == [[3, 2]] and .launch.completed'
  [ "$(grep -c out-of-bounds err)" = 1 ]
  replays_alike r.bin report.json
  expect 0 gpu --check --suppress overrun -- "$CARELESS" kernels/k.cl 16 overrun
}

test_a_source_without_a_file_is_shown_and_saved() {
  prepare
  expect 1 gpu --record r.bin -- "$CARELESS" /dev/stdin 16 fine overrun <<<"$(cat kernels/k.cl) "
  grep -qE '^program-[0-9a-f]{8}\.cl:3: error' err
  has err "     3 |   out[get_global_id(0) + 1] = 1;"
  printf 'step\nlist\n' | tileemu debug r.bin >out
  has out "kernel void fine("
}

test_the_extensions_rules_hold_under_those_of_the_hardware() {
  host careless
  echo 'kernel void k(global uint *out) { if (get_global_id(0) < 16) intel_sub_group_block_write(out + 1, 1); }' >k.cl
  expect 1 gpu --check -- "$SCRATCH/careless" k.cl 32 k
  has err "[misaligned]"
}

test_options() {
  prepare
  expect 0 gpu --lanes 32 --threads 1 -- "$CARELESS" kernels/k.cl 1 size
  has out "first: 32"
  expect 125 gpu --must-run dpas -- "$CARELESS" kernels/k.cl 1 size
  expect 125 gpu --must-run dpas -- env -u OCL_ICD_VENDORS true
  has err "no process loaded the OpenCL driver"
  expect 2 gpu --must-run tdpbssd -- true
  expect 2 gpu --gdb -- true
  expect 2 tileemu exec --lanes 32 -- true
  expect 127 gpu -- no-such-program
  mkdir temporary
  TMPDIR=$PWD/temporary expect 0 gpu -- "$CARELESS" kernels/k.cl 16 fine
  rmdir temporary
  TMPDIR=$PWD/temporary expect 125 gpu -- true
  has err "TMPDIR"
}

# interrupted SIGNAL STATUS PREFIX: the signal comes while a work-item loops for ever. A job in the background
# would ignore SIGINT, so the signal comes from there.
interrupted() {
  host careless
  need stdbuf
  (until grep -qs looping out; do sleep 0.05; done && sleep 0.5 && kill "-$1" "$(cat id)") &
  ASAN_OPTIONS=verify_asan_link_order=0 expect "$2" env --default-signal=INT "$TILEEMU" exec --target bmg --json report.json --record r.bin -- \
    sh -c "echo \$PPID >id; $3 exec stdbuf -oL $SCRATCH/careless $KERNELS/order.cl 16 endless"
  has err "order.cl:$(line_of order.cl 'while (get_global_id(0) == 5)'): error: "
  has err "work-item (5, 0, 0)"
  json report.json '.launch.completed == false and (.stops | length) == 1'
  expect 0 tileemu run --json replayed.json r.bin
  json replayed.json '.macs == 16 * 32'
}

test_a_finding_is_printed_while_its_kernel_runs() {
  host careless
  echo 'kernel void k(global int *out) { for (out[1] = 1; !*out;) continue; }' >k.cl
  timeout 60 sh -c 'until grep -qs out-of-bounds err; do sleep 0.05; done && kill "$(cat id)"' &
  expect 143 timeout 60 "$TILEEMU" exec --target bmg --check --json report.json -- sh -c "echo \$\$ >id; exec $SCRATCH/careless k.cl 1 k"
  json report.json '[.findings[] | [.code, .count]] == [["out-of-bounds", 1]]'
}

test_a_host_that_is_killed_in_a_kernel() { interrupted TERM 143 ''; }
test_ctrl_c_stops_the_kernel_of_a_host_that_survives_it() { interrupted INT 1 "trap '' INT;"; }

run_tests "$@"
