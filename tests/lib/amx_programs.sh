# Sourced by the tests that check or debug the small AMX programs of tests/check.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
PROGRAMS=$TOP_SRCDIR/tests/check
FLAGS=(-D_GNU_SOURCE -O2 -g -pthread -mamx-tile -mamx-int8 -mamx-bf16)
ulimit -S -c 0

is_clang() { [[ $($CC --version) == *clang* ]]; }

# build OUTPUT SOURCE [FLAG...], with the compiler in CC. SOURCE is relative to tests/check.
build() {
  need_feature ZYDIS
  need_feature DW
  # Reading <immintrin.h> is most of a compilation. GCC uses a precompiled one where the flags allow.
  local header=()
  # With a sanitizer, GCC 12 accepts it and then crashes.
  is_clang || [[ $* = *-fsanitize* ]] || header=(-include "$SCRATCH/intrinsics.h")
  if [ -n "${header[*]}" ] && [ ! -f "${header[1]}" ]; then
    echo '#include <immintrin.h>' >"${header[1]}"
    $CC "${FLAGS[@]}" "${header[1]}"
  fi
  $CC "${FLAGS[@]}" "${header[@]}" "$PROGRAMS/$2" -o "$1" "${@:3}"
}

# line_of SOURCE TEXT: the number of the first line that has the text.
line_of() {
  local found
  found=$(grep -nF -m1 -- "$2" "$PROGRAMS/$1") || fail_from_substitution "$1 has no line with '$2'"
  echo "${found%%:*}"
}

# at SOURCE TEXT: that line, as FILE:LINE without the folder.
at() { echo "${1##*/}:$(line_of "$@")"; }
