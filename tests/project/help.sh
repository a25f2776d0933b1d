# --help, --version, the man page and completion.
. "$(dirname "$0")/../lib/lib.sh"

# Those that this build has.
commands() {
  local command
  for command in run asm disasm debug diff info selftest ZYDIS:exec ZYDIS:scan LLVM:launch SDL:view; do
    if [[ $command != *:* ]] || grep -q "^#define HAVE_${command%:*} 1" "$TOP_BUILDDIR/config.h"; then echo "${command#*:}"; fi
  done
}

test_every_command_has_help_with_examples() {
  local command
  tileemu --help >overview
  for command in $(commands); do
    has overview "  $command "
    expect 0 tileemu "$command" --help
    sed -n '/^Examples:/,$p' out >examples
    has examples "tileemu $command"
  done
  expect 0 tileemu --version
  grep -qx 'tileemu [0-9]*\.[0-9]*\.[0-9]*' out
}

test_a_wrong_call_says_what_is_wrong() {
  expect 2 tileemu
  expect 2 tileemu rnu
  has err "run"
  expect 2 tileemu run --frobnicate t.tasm
  has err "--frobnicate"
  expect 2 tileemu run t.tasm --json
  has err "--json needs a value"
  expect 2 tileemu asm t.tasm
  has err "-o"
}

test_a_command_that_was_left_out_names_its_package() {
  local pair absent=0
  for pair in launch:llvm-22-dev view:libsdl2-dev exec:libzydis-dev scan:libzydis-dev; do
    commands | grep -qx "${pair%:*}" && continue
    absent=1
    ! tileemu "${pair%:*}" file 2>err || fail "${pair%:*} succeeded"
    has err "${pair#*:}"
  done
  [ $absent = 1 ] || skip "this build has every command"
}

test_the_man_page_has_every_option() {
  need man
  [ -f "$TOP_BUILDDIR/tileemu.1" ] || skip "a cross build has no man page"
  expect 0 env LC_ALL=C MANWIDTH=200 man --warnings -l "$TOP_BUILDDIR/tileemu.1"
  [ ! -s err ] || fail "$(cat err)"
  local command option
  for command in $(commands); do
    for option in $(tileemu "$command" --help | grep -o -- '--[a-z][a-z0-9-]*'); do has out "$option"; done
  done
}

completes() {
  COMP_WORDS=(tileemu "${@:2}")
  COMP_CWORD=$(($# - 1))
  _tileemu tileemu
  [ "${COMPREPLY[*]}" = "$1" ] || fail "${*:2} completes to '${COMPREPLY[*]}'"
}

test_completion() {
  . "$TOP_SRCDIR/data/tileemu"
  completes "disasm diff" di
  completes "--verbose" run --v
  completes "gnr gnrd" run --target g
  completes "pvc" run --target = p
  completes "" run some
}

run_tests "$@"
