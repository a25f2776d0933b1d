#!/bin/bash
# The CPU that exec shows and runs: CPUID, /proc/cpuinfo, --feature, SIGILL, and the hosts that it cannot run on.
. "$(dirname "$0")/avx512/lib.sh"
. "$(dirname "$0")/lib.sh"

# Machine code for probe.c, whose first argument points at zeros.
SERIALIZE=0f01e8 VPDPBSSD=c4e26f50d9 VPADDD_ZMM=62f16d48fed9 VPADDB_ZMM=62f16d48fcd9 VPADDD_YMM16=62e16d28fec1
TDPFP16PS=c4e26b5cc1 TDPBSSD=c4e26b5ec1
# mov byte [rdi], 1; three tiles of 1 row of 4 bytes; ldtilecfg [rdi]
CONFIGURE=c60701c7471004000400c6471404c7473001010100c4e2784907

# flags: of the first processor in `out`, each between spaces.
flags() { grep -m1 '^flags' out | sed 's/.*://; s/$/ /' >flags; }

# each_case PROGRAM CASE...: on the host in HOST, with every module shown the target.
each_case() {
  local case
  program "$1"
  for case in "${@:2}"; do expect 0 exec_on "$HOST" --avx512 all -- "./$1" "$case"; done
}

check_cpuid_is_the_chips() {
  both_ways each_case identity nothing_beyond_the_chip the_rest_of_the_chip the_c_library auxiliary_vector opens_cpuinfo
  [ "$HOST" = haswell ] || each_case identity topology # QEMU gives every processor one id
}

check_the_rest_of_the_chip_runs() {
  both_ways each_case scalar no_effect direct_stores carries processor_and_seed sha1 sha256
  [ "$HOST" = haswell ] || both_ways each_case scalar waits transactions # QEMU takes TPAUSE for MFENCE, and XBEGIN for MOV
  [ "$HOST" != avx2 ] || each_case scalar misaligned_sha # which AMD's CPUs allow
}

# What no x86-64 host has yet, or has dropped. Each line has the feature, and the target that brought it.
check_what_the_target_lacks_is_sigill() {
  local code feature later title
  program probe
  while read -r code feature later title; do
    if [ "$HOST" = native ] && { host_has "$feature" || { [ -n "$later" ] && host_has avx_vnni; }; }; then continue; fi
    [[ $HOST != haswell || $code != d5* ]] || continue # QEMU 10 takes REX2 for AAD
    expect 0 exec_on "$HOST" -- ./probe -catch "90$code"
    [ "$(cat out)" = $'SIGILL at 1\nwent on' ] || fail "$feature: $(cat out)"
    has err "target spr (Sapphire Rapids) has no $feature${title:+ (Intel $title)}${later:+; try --target $later}"
  done <<END
$VPDPBSSD avx_vnni_int8 dmr
c4e26ed2d9 avx_vnni_int16 dmr
c4e2edb4d9 avx_ifma dmr
c4e27e72d9 avx_ne_convert dmr
c4e27fccd9 sha512 dmr
c4e268dad9 sm3 dmr
c4e26edad9 sm4 dmr
c4e269e41f cmpccxadd dmr
0f388b07 movrs dmr
d51089c0 apx dmr APX
62f46c1801c8 apx dmr APX
62f56d4858cb avx10_2 dmr AVX10.2
0f38fc07 rao_int
62f27d48c8d1 avx512er
62f26f4868c1 avx512_vp2intersect
660f79c1 sse4a
END
}

on_each_host cpuid_is_the_chips the_rest_of_the_chip_runs what_the_target_lacks_is_sigill

# The emulated registers are in use, so the bytes are met by the translator and not by the host.
test_sigill_in_followed_code() {
  need_host haswell
  program probe
  expect 0 exec_on haswell -- ./probe -catch "62f3754825c9ff$VPDPBSSD"
  has out 'SIGILL at 7'
}

test_a_static_programs_resolvers_see_the_target() {
  need_host native
  need_linking -static
  compile static identity.c -static
  both_ways run 0 --avx512 all -- ./static early_resolver
}

test_cpuinfo_shows_the_target() {
  need_host native
  both_ways run 0 -- cat /proc/cpuinfo
  flags
  for flag in fpu avx2 amx_tile amx_int8 amx_bf16 avx512f avx512_fp16 avx_vnni serialize movdir64b waitpkg sha_ni; do
    has flags " $flag "
  done
  for flag in sse4a svm misalignsse topoext clzero amx_fp16 avx512_vp2intersect uintr; do lacks flags " $flag "; done
  [ -z "$(tr ' ' '\n' <flags | sort | grep . | uniq -d)" ] || fail "a flag is there twice"
  has out $'vendor_id\t: GenuineIntel'
  [ "$(grep -c $'^model\t\t: 143$' out)" = "$(grep -c ^processor /proc/cpuinfo)" ]
  has out $'cache size\t: 107520 KB'
  lacks out AMD
  diff <(grep -E '^(processor|core id|apicid|address sizes)' /proc/cpuinfo) <(grep -E '^(processor|core id|apicid|address sizes)' out)
  run 0 --target dmr -- sh -c 'cp /proc/cpuinfo copy && cat copy'
  flags
  has flags ' amx_fp8 '
  has out $'cpu family\t: 19'
  has out 'Diamond Rapids'
}

test_cpuinfo_shows_the_host_if_no_module_sees_the_target() {
  run 0 --avx512 none -- cat /proc/cpuinfo
  diff <(grep -E '^(vendor_id|model|bugs)' /proc/cpuinfo) <(grep -E '^(vendor_id|model|bugs)' out)
  flags
  has flags ' amx_tile '
  for flag in serialize sse4a avx512f constant_tsc; do
    if host_has $flag; then has flags " $flag "; else lacks flags " $flag "; fi
  done
}

test_cpuinfo_under_a_limit_on_file_sizes() {
  run 0 -- bash -c '(ulimit -f 0; grep -c amx_tile /proc/cpuinfo) | cat'
  grep -c ^processor /proc/cpuinfo | cmp - out
}

test_another_file_of_that_name_is_left_alone() {
  echo 'flags : mine' >cpuinfo
  run 0 -- cat cpuinfo
  cmp cpuinfo out
}

test_lscpu_and_the_compiler_find_the_target() {
  need_host native
  need lscpu gcc
  LC_ALL=C run 0 --target gnr -- lscpu
  has out 'Granite Rapids'
  has out amx_fp16
  run 0 --avx512 all -- gcc -march=native -Q --help=target
  grep -Eq -e '-march=\s+sapphirerapids' out && grep -Eq -e '-msse4a\s+.disabled' out || fail "$(cat out)"
}

# shows BITS OPTION...
shows() {
  run 0 "${@:2}" -- ./identity bits
  has out "$1"
}

test_feature_changes_every_answer() {
  local options wanted
  need_host native
  program identity
  while IFS=: read -r options wanted; do
    both_ways shows "$wanted" $options
  done <<END
--avx512 all:f 1 fp16 1 serialize 1 tile 1 amx_fp16 0 zmm 7 tiles 3 multiplies 0
--avx512 all --feature -avx512_fp16,-serialize,+amx_fp16:f 1 fp16 0 serialize 0 tile 1 amx_fp16 1 zmm 7 tiles 3
--avx512 all --feature -avx512f --feature=-amx_tile:f 0 fp16 0 serialize 1 tile 0 amx_fp16 0 zmm 0 tiles 0
--avx512 all --feature -avx512f,+avx512f:f 1 fp16 1
--avx512 none --feature -avx512f:f 0 fp16 0
--avx512 none --host avx2 --feature +avx512_fp16:f 1 fp16 1 serialize 0 tile 1 amx_fp16 0 zmm 7
--target dmr:multiplies 19f
--target dmr --feature +amx_tf32,+amx_transpose:multiplies 1ff
--target dmr --feature -amx_fp16,-amx_fp8:multiplies 187
END
  run 0 --feature +amx_fp16,-avx512bw -- cat /proc/cpuinfo
  flags
  has flags ' amx_fp16 '
  has flags ' avx512f '
  lacks flags avx512bw
  lacks flags avx512_fp16
  run 0 --avx512 all --feature -fsgsbase -- ./identity auxiliary_vector
  has out 'fsgsbase 0 hwcap2 0'
}

test_an_emulated_instruction_of_a_hidden_feature_is_undefined() {
  local hidden code status message
  need_host avx2
  program probe
  while read -r hidden code status message; do
    run 0 --host avx2 -- ./probe "$code"
    run "$status" --host avx2 --feature "-$hidden" -- ./probe "$code"
    [ -z "$message" ] || has err "$message"
  done <<END
serialize $SERIALIZE 132 --feature -serialize hides it
avx512f $VPADDB_ZMM 132 #UD: vpaddb
avx512bw $VPADDB_ZMM 132 --feature -avx512bw hides it
avx512bw $VPADDD_ZMM 0
avx512vl $VPADDD_YMM16 132 --feature -avx512vl hides it
avx512vl $VPADDD_ZMM 0
avx512vl 62e16e0858c1 0
amx_int8 $CONFIGURE$TDPBSSD 132 #UD: tdpbssd
amx_bf16 $CONFIGURE$TDPBSSD 0
amx_tile $CONFIGURE 132 #UD: ldtilecfg
END
  run 125 --feature -amx_int8 --must-run tdpbssd -- ./probe -catch "$CONFIGURE$TDPBSSD"
  has out 'SIGILL at 26'
  has err 'tdpbssd did not run: --feature -amx_int8 hides it'
  run 125 --feature -amx_tile --require-amx -- true
  has err '--feature hid AMX'
}

test_an_added_tile_feature_runs_and_is_recorded() {
  program probe
  run 132 -- ./probe "$CONFIGURE$TDPFP16PS"
  run 0 --feature +amx_complex,+amx_fp16 --must-run tdpfp16ps --record trace.bin -- ./probe "$CONFIGURE$TDPFP16PS"
  json report.json '.target == "spr"'
  expect 0 tileemu run trace.bin
  run 132 --feature +amx_complex --record trace.bin -- ./probe "$CONFIGURE$TDPFP16PS"
  has err 'has no amx_fp16; try --target gnr or dmr'
  expect 0 tileemu run trace.bin
  run 132 --feature +amx_tf32 -- ./probe "${CONFIGURE}c4e26948c1"
  has err 'Intel withdrew AMX-TF32'
}

test_what_the_cpu_has_and_exec_lacks_is_no_sigill() {
  need_host avx2
  program probe
  for options in '--target dmr' '--feature +avx_vnni_int8'; do
    run 0 --host avx2 $options -- ./probe -catch $VPDPBSSD
    [ "$(cat out)" = 'went on' ]
  done
  run 125 --host avx2 --feature +rao_int -- ./probe -catch 0f38fc07
  has err 'aadd at 0x'
  has err 'is not emulated, and this host lacks it: it takes rao_int'
  run 125 --host avx2 --target dmr -- ./probe -catch d580a2 # CPUID with REX2
  has err 'cpuid at 0x'
  run 0 --host avx2 --target dmr --feature -avx_vnni_int8 -- ./probe -catch $VPDPBSSD
  has out 'SIGILL at 0'
}

test_wrong_features_are_refused() {
  for list in '' avx2 + +avx2, +avx2,,-fma; do
    expect 2 tileemu exec --feature "$list" -- true
    has err 'is not +NAME or -NAME'
  done
  expect 2 tileemu exec --feature +amx-tile -- true
  has err "did you mean 'amx_tile'"
}

explained() {
  local code message
  while read -r code message; do
    run 132 --quiet "$@" -- ./probe "$code"
    has err "$message"
    [ "$(wc -l <err)" = 2 ] || fail "$(cat err)"
  done <<END
0f0b this instruction is there to trap
${CONFIGURE}0f0b SIGILL: ud2 (thread 1)
06 SIGILL: 06 c3
f090 these bytes start no valid instruction
0f01c4 the host does not run this instruction
f30f01ed uintr takes the operating system's help
END
}

test_a_fatal_sigill_is_explained() {
  need_host avx2
  program probe
  both_ways explained
  explained --host avx2
  run 0 --quiet -- ./probe -catch 0f0b
  [ ! -s err ] || fail "$(cat err)"
  run 0 -- sh -c './probe 0f0b; true'
  has err 'a descendant of the program'
  run 132 -- sh -c 'kill -ILL $$'
  has err 'the process sent it to itself'
  run 132 -- sh -c 'sh -c "kill -ILL $$"; sleep 5'
  has err 'sent it; no instruction is at fault'
  # An XSAVE header that has tile data, and XRSTOR of it.
  run 132 --permission denied -- ./probe c6870202000004b80000040031d20fae2f
  has err 'xrstor'
  has err 'has no permission'
}

test_a_sigill_is_placed_in_the_source() {
  need_feature DW
  program faults
  run 132 -- ./faults not_a_tile_instruction
  grep -Eq 'faults.c:[0-9]+: SIGILL: ud2' err || fail "$(cat err)"
}

# sandboxed STATUS KIND ARGUMENT...
sandboxed() {
  program sandbox
  ./sandbox "$2" /bin/true || skip "seccomp filters are not available"
  expect "$1" timeout -s KILL 60 ./sandbox "$2" "$TILEEMU" exec "${@:3}"
}

test_a_host_that_cannot_run_exec_gets_one_message() {
  local kind status message
  while read -r kind status message; do
    sandboxed "$status" "$kind" --require-amx --must-run tdpbssd -- touch ran
    has err "$message"
    [ "$(grep -c tileemu: err)" = 1 ] && [ ! -e ran ] || fail "$kind: $(cat err)"
  done <<END
no-gs 125 the base of the GS register
ignores-gs 125 the base of the GS register
kills 159 a sandbox or a seccomp filter
no-new-code 125 both writable and executable
no-shared-memory 125 System V shared memory
locked-shadow-stack 125 shadow stack on
END
}

test_what_exec_can_do_without() {
  program detect
  for kind in no-cpuid-faults shadow-stack; do sandboxed 0 $kind --require-amx -- ./detect falls_back; done
}

# arch_prctl(ARCH_SHSTK_ENABLE, ARCH_SHSTK_SHSTK), and a UD2 unless it fails with EOPNOTSUPP.
test_a_request_for_a_shadow_stack_is_refused_and_said_so() {
  program probe
  run 0 -- ./probe b89e000000bf01500000be010000000f0583f8a174020f0b
  has err 'cannot keep a shadow stack'
}

test_a_descendant_without_the_emulator_is_named_with_the_reason() {
  program probe
  cp -L probe privileged
  chmod u+s privileged
  run 125 --require-amx -- sh -c './privileged 90'
  has err 'no tile multiply ran: ./privileged ran without the emulator: it is setuid'
  run 132 -- sh -c 'exec ./privileged 0f0b'
  has err 'died of a SIGILL'
}

test_a_quiet_run_and_the_json_say_what_was_left_out() {
  program probe
  run 0 --quiet -- sh -c './probe 90; true'
  json report.json '.gaps == []'
  for name in $(seq -f privileged%g 18); do install -m 4755 /bin/true "$name"; done
  run 0 --quiet -- sh -c './privileged1; ./privileged2; ./privileged1'
  has err './privileged2 ran without the emulator'
  json report.json '[.gaps[].code] == ["unemulated", "unemulated"]'
  run 0 --quiet -- sh -c 'for name in ./privileged*; do $name; done'
  json report.json '.gaps | length == 17 and (.[16].message | endswith(" 2"))'
  local set_gs=b89e000000bf0110000031f60f05 # arch_prctl(ARCH_SET_GS, 0)
  run 0 --quiet -- sh -c "./probe $set_gs; true"
  json report.json '[.gaps[].code] == ["stopped"]'
  run 125 -- ./probe $set_gs
  json report.json '[.gaps[].code] == ["stopped"]'
}

test_programs_that_binfmt_misc_starts_are_counted() {
  local register='mount -t binfmt_misc none formats && echo :mine:M::MINE::/bin/true: >formats/register'
  need_feature ZYDIS
  mkdir formats
  unshare -Urm sh -c "$register" || skip "a namespace cannot have its own binfmt_misc here"
  echo MINE >known
  echo 'exit 0' >unknown
  chmod +x known unknown
  expect 0 unshare -Urm sh -c "$register"' && "$0" exec -- sh -c "./known; ./unknown; ./known"' "$TILEEMU"
  has err '2 programs ran without the emulator'
}

test_check_says_whose_heap_it_cannot_see() {
  local unseen='not checked against heap blocks'
  program detect
  run 0 --check -- ./detect falls_back
  lacks err "$unseen"
  need_linking -static
  compile static detect.c -static
  run 0 --check -- ./static only_configures
  has err "$unseen"
  json report.json '[.gaps[].code] == ["heap-unchecked"]'
  run 0 --check --disable out-of-bounds -- ./static falls_back
  lacks err "$unseen"
  run 0 --check -- ./static features
  lacks err "$unseen"
}

run_tests "$@"
