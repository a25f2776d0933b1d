# Wrong traces, limits and failing output: a message with the place and the cause, and nothing lost.
. "$(dirname "$0")/../lib/lib.sh"

FIRST=$TOP_SRCDIR/traces/conformance/amx_first.tasm

# refused LINE CAUSE STATEMENT...: run and asm both refuse the trace at that line.
refused() {
  printf '%s\n' "${@:3}" >t.tasm
  expect 2 tileemu run t.tasm
  has err "t.tasm:$1: "
  has err "$2"
  expect 2 tileemu asm t.tasm -o t.bin
  has err "t.tasm:$1: "
  [ ! -e t.bin ]
}

test_wrong_text() {
  refused 2 "tileloadd" '' 'tilelaodd tmm0, [a], 64'
  refused 1 "'a'" 'tileloadd tmm0, [a], 64'
  refused 1 "tile number" 'tilezero tmm8'
  refused 1 "the line ends" 'tdpbssd tmm0, tmm1'
  refused 2 "the operands are tmm0, [address], stride" '.buffer a u8 4' 'tileloadd tmm0, [a]'
  refused 2 "the operands are [address], stride, tmm0" '.buffer a u8 4' 'tilestored tmm0, [a], 4'
  refused 1 "3 values" '.buffer a u8 4 = { 1 2 3 }'
  refused 2 "256" '.buffer a u8 2 = { 1' '256 }'
  refused 1 "0x1ffff" '.buffer a bf16 1 = { 0x1ffff }'
  refused 2 "never closed" '.buffer a u8 2 = { 1' '2'
  refused 2 "already defined, on line 1" '.const N = 1' '.const N = 2'
  refused 1 "zero" '.const N = 1 / 0'
  refused 3 "zero" '.buffer a u8 64' '.for i, 0, 3' 'sttilecfg [a + 0 / (i - 2)]' '.end'
  refused 1 "64 bits" '.const N = 9223372036854775807 + 1'
  refused 1 ".end" '.for i, 0, 3'
  refused 1 "no .for" '.end'
  refused 1 "step" '.for i, 0, 3, 0' '.end'
  refused 1 "missing.npy: cannot read" '.buffer a u8 4 = file "missing.npy"'
}

test_what_is_no_trace_never_passes() {
  : >empty
  expect 2 tileemu run empty
  has err "empty"
  expect 2 tileemu run missing.bin
  has err "missing.bin: cannot read"
  expect 2 tileemu run .
  expect 2 tileemu run "$TILEEMU"
  printf '.fault ud\n' >t.tasm
  expect 2 tileemu run t.tasm
}

test_a_damaged_binary_trace_names_the_byte() {
  tileemu asm "$FIRST" -o whole.bin
  head -c -1 whole.bin >t.bin
  expect 2 tileemu run t.bin --dump c=c.raw --json report.json
  has err "t.bin: byte $(wc -c <t.bin): the trace is cut short"
  [ ! -e c.raw ] && [ ! -e report.json ] || fail "output was left"
  expect 2 tileemu disasm t.bin
  mv out partial.tasm
  expect 2 tileemu run partial.tasm
}

# capped COMMAND...: with 1 GiB of memory, where the build can run so at all.
capped() {
  if [ -z "${EMULATOR:-}" ] && (ulimit -v 1048576 && "$TILEEMU" --version) >/dev/null 2>&1; then
    (ulimit -v 1048576 && "$@")
  else
    "$@"
  fi
}

over() {
  expect 2 capped tileemu run t.tasm
  has err "t.tasm:"
  has err "$1"
}

test_limits_refuse_and_name_their_flag() {
  echo '.buffer a u8 100000x100000 = fill 1' >t.tasm
  over --max-memory
  printf '.for i, 0, 100000\n.for j, 0, 100000\ntilerelease\n.end\n.end\n' >t.tasm
  over --max-statements
  printf '.for i, 0, 1000000000000\n.end\n' >t.tasm
  over --max-statements
  for i in $(seq 100); do echo ".for i$i, 0, 1"; done >t.tasm
  for i in $(seq 100); do echo .end; done >>t.tasm
  over --max-nesting
  expect 0 tileemu run --max-nesting 100 t.tasm
  { printf '.const N = ' && head -c 100000 /dev/zero | tr '\0' '('; } >t.tasm
  over --max-nesting
  { echo tilerelease && head -c 17000000 /dev/zero | tr '\0' ' '; } >t.tasm
  over --max-line
  expect 0 tileemu run --max-line 32M t.tasm
  expect 2 tileemu run --max-memory 16 "$FIRST"
  expect 2 tileemu run --max-statements 100 "$TOP_SRCDIR/traces/conformance/amx_gemm.tasm"
}

test_a_full_disk_harms_no_file() {
  printf '.buffer a u8 100000 = random 1\n' >t.tasm
  echo precious >old
  local command
  for command in "asm t.tasm -o old" "disasm t.tasm -o old" "run t.tasm --dump a=old"; do
    expect 2 bash -c "ulimit -f 8; ${EMULATOR:-} '$TILEEMU' $command"
    has err "old: cannot write"
    [ "$(cat old)" = precious ]
  done
  [ "$(ls -A | xargs)" = "err old out t.tasm" ]
  [ -w /dev/full ] || return 0
  expect 2 tileemu run --json /dev/full t.tasm
  has err "No space left"
  expect 2 bash -c "${EMULATOR:-} '$TILEEMU' run t.tasm >/dev/full"
  has err "standard output: cannot write"
}

test_a_closed_pipe_gives_a_message() {
  printf '.for i, 0, 100000\ntilerelease\n.end\n' >t.tasm
  local command
  for command in "run -v" disasm; do
    expect 2 bash -o pipefail -c "${EMULATOR:-} '$TILEEMU' $command t.tasm | true"
    has err "standard output: cannot write"
  done
}

test_names_stay_text() {
  printf '%s\n' '.tilecfg cfg tmm0=2x4' '.buffer m u8 8' 'ldtilecfg [cfg]' >t.tasm
  printf '.loc "a\033[2J\\"\377.c", 7\ntilestored [m], 0, tmm0\n' >>t.tasm
  tileemu asm t.tasm -o t.bin
  expect 1 tileemu run -v --check --json report.json t.bin
  tileemu disasm t.bin >listing
  has err '.c:7: '
  for file in out err report.json listing; do
    ! LC_ALL=C grep -q $'[\033\377]' $file || fail "$file has a raw byte"
  done
  json report.json '.findings[0].line == 7'
}

run_tests "$@"
