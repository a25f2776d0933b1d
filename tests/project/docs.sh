# Runs what the manual shows, each page in its own copy of the examples.
#
# In a ```console block, each command after "$ " must succeed, or end with the status that a closing "# exit N"
# gives. Each line after it must be in its output, where "..." stands for anything and runs of spaces are alike.
# A ```c block with a main is compiled against the library, and must succeed. A block with a name after its
# language is saved under that name, for the commands to use.
. "$(dirname "$0")/../lib/lib.sh"

need_what_it_uses() {
  if grep -qE 'tileemu (exec|scan|-spr)|-mamx' "$1"; then need_feature ZYDIS; fi
  if grep -q -e -lOpenCL "$1"; then need_feature OPENCL && need clinfo; fi
  if grep -q 'tileemu launch' "$1"; then need_feature LLVM; fi
  if grep -q '\.mlir' "$1"; then need_feature MLIR; fi
  if grep -q 'tileemu view' "$1"; then need_feature SDL; fi
  if grep -q 'gdb' "$1"; then need gdb; fi
  if grep -q 'clang-22 ' "$1"; then need clang-22; fi
  if grep -q 'jq ' "$1"; then need jq; fi
  if grep -q 'python' "$1"; then need_numpy && ln -s "$(command -v "$PYTHON")" bin/python3; fi
}

# The programs that the pages call, as an install would have them.
stand_in_for_an_install() {
  mkdir bin pkgconfig
  printf '#!/bin/sh\nexec "%s" "$@"\n' "$TILEEMU" >bin/tileemu
  printf '%s\n' 'Name: tileemu' 'Description: uninstalled' 'Version: 0' "includedir=$TOP_SRCDIR/include" \
    'Cflags: -I${includedir}' "Libs: -L$TOP_BUILDDIR/.libs -Wl,-rpath,$TOP_BUILDDIR/.libs -ltileemu -pthread" >pkgconfig/tileemu.pc
  # A program that links a sanitized library needs the same compiler and flags.
  printf '#!/bin/sh\nPATH="%s"\ncase "$*" in *-ltileemu* | *-lOpenCL*) exec %s %s "$@" ;; esac\nexec cc "$@"\n' \
    "$PATH" "$CC" "${BUILD_CFLAGS:-}" >bin/cc
  chmod +x bin/*
  export PATH=$PWD/bin:$PATH PKG_CONFIG_PATH=$PWD/pkgconfig
  cp -r "$TOP_SRCDIR"/{traces,tests} .
  chmod -R u+w .
}

shows() {
  local wanted pattern='*'
  wanted=$(tr -s ' ' <<<"$1")
  wanted=${wanted# }
  while [[ $wanted = *...* ]]; do
    pattern+=$(printf %q "$(sed 's/^ //; s/ $//' <<<"${wanted%%...*}")")'*'
    wanted=${wanted#*...}
  done
  pattern+=$(printf %q "${wanted# }")'*'
  eval "[[ \$output = $pattern ]]" || fail "$command"$'\n'"does not print: $1"$'\n'"$(head -n 60 .output)"
}

run_console_blocks() {
  local line command status wanted output
  while IFS= read -r -u 3 line; do
    if [[ $line != '$ '* ]]; then
      shows "$line"
      continue
    fi
    command=${line#\$ } status=0 wanted=0
    while [[ $command = *\\ ]] && IFS= read -r -u 3 line; do command+=$'\n'$line; done
    if [[ $command =~ \#\ exit\ ([0-9]+)$ ]]; then wanted=${BASH_REMATCH[1]}; fi
    bash -o pipefail -c "$command" >.output 2>&1 3<&- || status=$?
    [ $status = "$wanted" ] || fail "$command: exit status $status"$'\n'"$(tail -n 40 .output)"
    output=$(tr -s ' \t' ' ' <.output)
  done 3<.console
}

run_page() {
  [ -z "${EMULATOR:-}" ] || skip "the manual is for a native build"
  stand_in_for_an_install
  awk '/^```/ { kind = kind ? "" : substr($0, 4) "."; name = $2; blocks++; next }
       name { print >name }
       kind == "console." { print >".console" }
       kind == "c." { print >("example" blocks ".c") }' "$TOP_SRCDIR/$1"
  touch .console
  need_what_it_uses .console
  local example
  for example in $(grep -ls '^int main' example*.c | xargs -r grep -l '<tileemu/'); do
    cc -Wall -Wextra -Werror "$example" $(pkg-config --cflags --libs tileemu) -o example
    expect 0 ./example
  done
  run_console_blocks
}

test_links_lead_somewhere() {
  local page target
  for page in "$TOP_SRCDIR"/{*.md,docs/*.md}; do
    for target in $(grep -o '\]([a-zA-Z./_-]*[a-zA-Z]\.[a-z]*[#)]' "$page" | sed 's/^](//; s/.$//'); do
      [ -e "$(dirname "$page")/$target" ] || fail "$page links to $target"
    done
    [[ $page != */docs/* ]] || has "$TOP_SRCDIR/README.md" "(docs/${page##*/})"
  done
}

for page in $(cd "$TOP_SRCDIR" && grep -lE '^```(console|c)$' README.md docs/*.md); do
  eval "test_page_$(basename "$page" .md | tr - _)() { run_page $page; }"
done
run_tests "$@"
