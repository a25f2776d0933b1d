# The comparison with the release's ABI passes what is added, and fails what is changed. `.ci/run abi` applies it to
# the real library; here the API's own files stand in for that, so that they can be built with other headers.
. "$(dirname "$0")/../lib/lib.sh"

# edit SED-SCRIPT: makes ./include the headers with that change.
edit() {
  rm -rf include
  cp -r "$TOP_SRCDIR/include" .
  chmod -R u+w include
  sed -i "$1" include/tileemu/{tileemu,types,xe}.h
  ! diff -r include "$TOP_SRCDIR/include" >/dev/null || fail "$1 changes nothing"
}

build_library() {
  need abidw abidiff
  [ -z "${EMULATOR:-}" ] || skip "it is for a native build"
  cc -g -w -shared -fPIC -fvisibility=hidden -D_GNU_SOURCE -Iinclude -I"$TOP_SRCDIR/src" -I"$TOP_BUILDDIR" \
    "$TOP_SRCDIR"/src/api/*.c -Wl,-soname,libtileemu.so.0,--version-script="$TOP_SRCDIR/src/api/libtileemu.map" -o library.so
}

compare() { bash "$TOP_SRCDIR/tests/api/abi/compare.sh" library.so include; }

# breaks SED-SCRIPT NAME
breaks() {
  edit "$1"
  ! compare >out || fail "$1 passes"
  has out "$2"
}

test_additions_pass_and_changes_fail() {
  edit 's/^} tileemu_options;/  uint64_t more;\n&/; s/^} tileemu_capability;/, TILEEMU_CAPABILITY_MORE\n&/
    s/^typedef struct tileemu_xe_dpas {/typedef struct tileemu_more {\n  int more;\n} tileemu_more;\n&/'
  build_library
  expect 0 compare
  breaks 's/tileemu_xe_operand d, c, b, a;/tileemu_xe_operand d, c, a, b;/' tileemu_xe_dpas__a
  breaks 's/^  int32_t x, y;/  uint32_t x, y;/' tileemu_xe_block__x
  breaks 's/^} tileemu_xe_lanes;/  uint64_t more;\n&/' tileemu_xe_lanes
  breaks 's/^  uint32_t flush;/  uint32_t more;\n&/' tileemu_options__flush
  breaks 's/TILEEMU_XE_WIDEN = 1 << 5/TILEEMU_XE_WIDEN = 1 << 12/' TILEEMU_XE_WIDEN
  breaks 's/^  TILEEMU_REPORT_JSON/  TILEEMU_REPORT_MORE,\n&/' TILEEMU_REPORT_JSON
}

test_a_missing_function_fails() {
  edit 's/^TILEEMU_API \(uint64_t tileemu_count\)/\1/'
  build_library
  ! compare >out || fail "a function that is gone passes"
  has out tileemu_count
}

run_tests "$@"
