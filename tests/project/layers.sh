# The layering of src/ that docs/architecture.md describes.
. "$(dirname "$0")/../lib/lib.sh"

FREESTANDING="num core x86 observe"
LAYERS="base $FREESTANDING trace text report api debug selftest command exec kernel launch view cli"

test_a_folder_includes_only_from_those_before_it() {
  local layer allowed=
  [ "$(cd "$TOP_SRCDIR/src" && ls -d */ | tr -d / | sort)" = "$(printf '%s\n' $LAYERS | sort)" ]
  for layer in $LAYERS; do
    allowed+="${allowed:+|}$layer"
    grep -rnE '^#include "[a-z0-9]+/' "$TOP_SRCDIR/src/$layer" >includes
    ! grep -vE "#include \"($allowed)/" includes || fail "$layer reaches upward"
  done
}

test_the_core_is_freestanding() {
  need nm ld
  local layer file
  for layer in $FREESTANDING; do
    for file in $(cd "$TOP_SRCDIR/src" && find $layer -name "*.c"); do
      # Without -fPIC, a constant table of pointers is plainly read-only.
      $CC -std=c11 -fno-pic -fno-stack-protector -I"$TOP_SRCDIR"/{src,include} -c "$TOP_SRCDIR/src/$file" -o "${file//\//-}.o"
    done
  done
  ld -r ./*.c.o -o core.o
  nm core.o >symbols
  has symbols "T te_step"
  ! grep -E ' [bBdDC] ' symbols || fail "the core has writable globals"
  ! grep ' U ' symbols | grep -vE ' (mem(cpy|move|set|cmp)|__[a-z]+ti[0-9])$' || fail "the core calls out"
}

run_tests "$@"
