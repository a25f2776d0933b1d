# No output replaces an input of the same command, or another output.
. "$(dirname "$0")/../lib/lib.sh"

# keeps FILE COMMAND...: the command is refused, and the file is as it was.
keeps() {
  cp "$1" "$SCRATCH/before"
  expect 2 tileemu "${@:2}"
  has err "the output would replace the input"
  cmp "$1" "$SCRATCH/before"
}

make_trace() {
  printf ab >a.raw
  printf cd >b.raw
  printf ab >want.raw
  printf '%s\n' '.buffer a u8 2 = file "a.raw"' '.buffer b u8 2 = file "b.raw" # = file "old.raw"' "$@" \
    '.expect a u8 = file "want.raw"' >t.tasm
}

test_under_any_spelling() {
  make_trace
  mkdir sub
  ln -s t.tasm soft
  ln t.tasm hard
  ln -s .. sub/up
  local path
  for path in t.tasm ./t.tasm "$PWD/t.tasm" sub/../t.tasm sub/up/t.tasm soft hard; do
    keeps t.tasm run t.tasm --json "$path"
    keeps t.tasm run "$path" --json t.tasm
  done
  keeps t.tasm run - --json t.tasm <t.tasm
  keeps t.tasm run /dev/stdin --json t.tasm <t.tasm
  tileemu disasm t.tasm >>t.tasm 2>err && fail "it appended to its input"
  has err "standard output: the output would replace the input t.tasm"
}

test_the_trace_commands() {
  make_trace
  echo other.c >rules
  local file
  for file in t.tasm b.raw want.raw; do
    keeps $file run t.tasm --json $file
    keeps $file run t.tasm --dump a=$file
    keeps $file asm t.tasm -o $file
    keeps $file disasm t.tasm -o $file
  done
  cat t.tasm | keeps want.raw asm - -o want.raw
  keeps rules run t.tasm --json rules --suppressions rules
  keeps rules run t.tasm --suppressions rules --dump a=rules
}

test_an_array_that_is_named_after_a_fault() {
  make_trace 'tilezero tmm0'
  expect 1 tileemu run t.tasm --json report.json
  keeps want.raw run t.tasm --json want.raw
}

test_a_buffer_may_replace_its_own_file() {
  make_trace '.write b u8 = { 0x78 0x79 }'
  touch old.raw
  expect 0 tileemu run t.tasm --dump b=./b.raw --dump a=old.raw
  [ "$(cat b.raw old.raw)" = xyab ]
}

test_two_outputs_to_one_file() {
  make_trace
  mkdir sub
  expect 2 tileemu run t.tasm --dump a=new --json sub/../new
  has err "two outputs would go to one file"
  [ ! -e new ]
  echo old >new
  ln -s new soft
  expect 2 tileemu run t.tasm --dump a=new --dump b=soft
  expect 2 tileemu run t.tasm --dump a=- --dump b=out
  has new old
  expect 0 tileemu run t.tasm --dump a=other --dump b=sub/other
  expect 0 tileemu run t.tasm --dump a=/dev/null --json /dev/null
  expect 0 tileemu run t.tasm --dump a=- --dump b=/dev/stdout
  has out abcd
}

test_view() {
  need_feature SDL
  make_trace '.loc "kernel.c", 1' tilerelease
  echo '_tile_release();' >kernel.c
  keeps t.tasm view t.tasm --png t.tasm
  keeps want.raw view t.tasm --png want.raw
  keeps kernel.c view t.tasm --font kernel.c --png kernel.c
  tileemu view t.tasm --png probe.png || skip "no font is installed"
  keeps kernel.c view t.tasm --png kernel.c --at 0
}

test_exec_and_scan() {
  need_feature ZYDIS
  cp "$(type -P touch)" program
  echo data >data
  keeps program scan program --json program
  keeps program exec --record program -- ./program ran
  mkdir bin
  mv program bin
  PATH=$PWD/bin:$PATH keeps bin/program exec --json bin/program -- program ran
  keeps data exec --json data -- bin/program ran data
  keeps data exec --record data -- bin/program ran <data
  expect 2 tileemu exec --json new --record new -- bin/program ran
  [ ! -e ran ]
}

test_launch() {
  need_feature LLVM
  mkdir "my headers"
  echo '#define STEP 1' >"my headers/step.h"
  printf '%s\n' '#include "step.h"' 'kernel void k(global char *a, global char *b) { *b = *a + STEP; }' >k.cl
  printf a >a.raw
  local launch=(launch k.cl -I "my headers" --global 1) file
  for file in k.cl "my headers/step.h" a.raw; do
    keeps "$file" "${launch[@]}" --arg in:a.raw --arg out:b.raw:i8:1 --record "$file"
    keeps "$file" "${launch[@]}" --arg in:a.raw --arg "out:./$file:i8:1"
  done
  keeps "my headers/step.h" "${launch[@]}" --arg in:a.raw --arg out:b.raw:i8:1 --json "my headers/step.h"
  lacks err "does not suit"
  keeps a.raw "${launch[@]}" --arg out:a.raw:i8:1 --arg in:a.raw
  expect 2 tileemu "${launch[@]}" --arg inout:a.raw --arg inout:a.raw
  has err "two outputs"
  [ ! -e b.raw ]
  expect 0 tileemu "${launch[@]}" --arg in:a.raw --arg inout:a.raw
  [ "$(cat a.raw)" = b ]
  touch k.mlir
  keeps a.raw launch k.mlir --shared-libs ./a.raw --json a.raw
}

run_tests "$@"
