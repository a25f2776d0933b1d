# SPIR-V modules: the choice of a translator, damage, and what the installed translator can read.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

assemble() {
  need_numpy
  "$PYTHON" -B "$TOP_SRCDIR/tests/launch/spellings/modules.py"
}

launch() { tileemu launch "$1" --global 16 --check --json report.json --arg in:a.npy --arg in:b.npy --arg out:c.npy:f32:8x16; }

# runs MODULE EXPECTED
runs() {
  assemble
  if ! launch "$1.spv" >out 2>err; then
    ! grep -q 'PATH has no llvm-spirv' err || skip "llvm-spirv is not installed"
    ! grep -q 'unknown extension' err || skip "llvm-spirv is too old: $(grep -o 'unknown extension.*' err)"
    fail "$(cat err)"
  fi
  same c.npy "$2.npy"
}

test_a_module_runs_in_either_byte_order() {
  runs plain default
  runs big_endian default
}

test_cooperative_matrices() {
  runs cooperative product
  json report.json '.instructions.by_mnemonic == {load2d: 2, dpas: 1, store2d: 1}'
}

test_blocks_and_dpas() {
  runs blocks product
  json report.json '.instructions.by_mnemonic == {load2d: 2, dpas: 1, store2d: 1}'
}

# patched NAME OFFSET BYTES: a copy of plain.spv.
patched() {
  cp plain.spv "$1"
  printf "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

test_damage_is_an_error() {
  assemble
  head -c -4 plain.spv >short.spv
  head -c -1 plain.spv >ragged.spv
  patched endless.spv 22 '\0\0'
  patched bound.spv 15 '\377'
  patched shader.spv 68 '\1'
  echo 'kernel void k() {}' >text.spv
  local -A said=([short]='ends inside a function' [ragged]='whole words' [endless]='byte 20: damaged SPIR-V'
    [bound]='bound on its ids' [shader]='shader for Vulkan' [text]='not SPIR-V')
  for name in "${!said[@]}"; do
    expect 2 launch "$name.spv"
    has err "$name.spv: "
    has err "${said[$name]}"
  done
}

# stand_in PATH VERSION COMMAND: a translator that says its name and then does that.
stand_in() {
  mkdir -p "$(dirname "$1")"
  printf '#!/bin/sh\n[ "$1" != --version ] || { echo "  LLVM version %s.1.0"; exit; }\necho "this is %s" >&2\n%s\n' "$2" "$1" "$3" >"$1"
  chmod +x "$1"
}

test_the_newest_translator_that_llvm_can_follow_is_used() {
  [ -z "${EMULATOR:-}" ] || skip "the emulator is found through PATH"
  assemble
  # build/tileemu may be libtool's script, which needs a few programs.
  mkdir tools
  for tool in sed ls; do ln -s "$(command -v $tool)" tools; done
  with() { PATH=$PWD/tools:$1 launch plain.spv; }
  expect 2 with "$PWD/nowhere"
  has err 'PATH has no llvm-spirv'
  stand_in old/llvm-spirv-15 15 'exit 1'
  stand_in dpcpp/compiler/llvm-spirv 18 'kill -SEGV $$'
  stand_in looping/llvm-spirv 17 'echo "within $(ulimit -t) s" >&2; kill -XCPU $$'
  stand_in future/llvm-spirv 99 'echo rubbish'
  expect 2 with "$PWD/future:$PWD/old:$PWD/dpcpp"
  has err 'this is dpcpp/'
  has err 'plain.spv: llvm-spirv crashed'
  expect 2 with "$PWD/future:$PWD/old"
  has err "an extension that is newer than $PWD/old/llvm-spirv-15"
  expect 2 with "$PWD/looping"
  has err 'within 10 s'
  expect 2 with "$PWD/future"
  has err 'this is future/'
}

run_tests "$@"
