#!/bin/bash
# bash compare.sh LIBRARY INCLUDE      compares a library, built with -g, and its headers with the release's
# bash compare.sh LIBRARY INCLUDE DIR  describes them in DIR instead, as is done once for a release
# The descriptions of release 0.1 (f5e44d9) are kept beside this script, so that no history is needed and no old
# release is built.
set -euo pipefail
released=$(cd "$(dirname "$0")" && pwd)
library=$1 include=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# libabigail sees only the types that an exported symbol reaches, passes changes inside a union as harmless, and
# ignores unnamed enums. So a second library exports variables for each type, member and constant of the headers.
# An offset or a value is the length of an array. A struct that starts with its size may grow, so only its
# members are listed.
probe() {
  echo '#include <tileemu/tileemu.h>'
  echo '#include <tileemu/tileemu.h>' | cc -E -P -I"$include" - | awk '
    /^(typedef )?enum (tileemu_[a-z0-9_]+ )?\{/ { kind = "enum" }
    /^typedef struct tileemu_[a-z0-9_]+ \{/ { kind = "struct"; sized = 0; type = $3; next }
    kind == "enum" {
      for (rest = $0; match(rest, /TILEEMU_[A-Z0-9_]+/); rest = substr(rest, RSTART + RLENGTH)) {
        name = substr(rest, RSTART, RLENGTH)
        if (!seen[name]++) print "char value_of_" name "[1 + " name "];"
      }
      if (/\}/) kind = ""
    }
    kind == "struct" && /^\}/ { kind = ""; if (!sized) print type " whole_" type ";" }
    kind == "struct" {
      if (/ size_t size;/) sized = 1
      gsub(/\)\(.*\)|\[[^]]*\]/, "")
      for (rest = $0; match(rest, /[a-z0-9_]+[,;]/); rest = substr(rest, RSTART + RLENGTH)) {
        name = substr(rest, RSTART, RLENGTH - 1)
        print "__typeof__(((" type " *)0)->" name ") " type "__" name ";"
        print "char offset_of_" type "__" name "[1 + offsetof(" type ", " name ")];"
      }
    }'
}

probe >"$work/headers.c"
cc -g -shared -fPIC -nostdlib -I"$include" "$work/headers.c" -o "$work/headers.so"

describe() {
  abidw --no-corpus-path --no-comp-dir-path --no-show-locs --short-locs --no-architecture --no-elf-needed \
    --drop-undefined-syms --exported-interfaces-only --headers-dir "$include/tileemu" --drop-private-types "$@"
}

into=${3:-$work}
describe "$library" >"$into/library.abi"
describe "$work/headers.so" >"$into/headers.abi"
grep -q "<parameter .* name='machine'" "$into/library.abi" || { echo "$library was built without -g" && exit 1; }
[ $# = 2 ] || exit 0

cat >"$work/growth" <<END
[suppress_type]
  name_regexp = ^tileemu_
  has_data_member_inserted_at = end
END
abidiff --no-added-syms --no-default-suppression "$released/headers.abi" "$work/headers.abi"
abidiff --no-added-syms --no-default-suppression --suppressions "$work/growth" "$released/library.abi" "$work/library.abi"
