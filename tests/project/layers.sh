# The structure of src/ that docs/architecture.md describes. Each rule is a function that prints what breaks it in
# ./src. A test applies it to the real tree, and then to a copy with a fault planted in it.
. "$(dirname "$0")/../lib/lib.sh"

FREESTANDING="num core x86 observe"
LAYERS="base $FREESTANDING results trace text report api debug selftest command exec kernel launch opencl view cli"
MOST_FILES=20

# What the code that runs inside the user's program may include from outside exec.
INSIDE="$FREESTANDING base/bisect.h base/hash.h base/page.h report/message.h"

# Each part of exec, and what it may include besides its own files.
EXEC_PARTS="
shared  $INSIDE
code    $INSIDE
avx512  $INSIDE exec/code
heap    $INSIDE exec/shared
runtime $INSIDE exec/shared exec/code exec/avx512/avx512.h
scan    ${LAYERS% exec *} exec/code exec/avx512/avx512.h
child   ${LAYERS% exec *} exec/shared
parent  ${LAYERS% exec *} exec/shared exec/child
gpu     ${LAYERS% exec *} exec/shared exec/child"

# Each folder of the runtime, and the headers that it may include from the others. They call each other both ways,
# since translated code runs their handlers and the handlers withdraw translated code.
RUNTIME_PARTS="
apx       translate/plan.h
channel
check     channel cpu/xstate.h linux/frame.h linux/signals.h linux/syscalls.h translate/arena.h translate/place.h
cpu       channel linux/actions.h linux/signals.h linux/syscalls.h load/modules.h tiles/state.h translate/cache.h translate/companion.h translate/lifetime.h translate/patch.h
linux     channel check/sanitizers.h cpu load/modules.h tiles/state.h translate/arena.h translate/cache.h translate/pages.h translate/patch.h translate/place.h
load      channel cpu linux/actions.h linux/memory.h linux/paths.h translate/cache.h translate/screen.h
tiles     channel check linux/signals.h linux/syscalls.h load/modules.h translate/cache.h translate/companion.h translate/patch.h
translate apx cpu linux/signals.h linux/syscalls.h load/modules.h tiles/generated.h tiles/tiles.h"

# All that the runtime may import. The first two lines are safe in a signal handler. The third is for its start,
# and the last is what the toolchain adds.
IMPORTS="Zydis[A-Za-z]* basename bcmp memchr memcmp memcpy memmove memset getauxval
  stpcpy stpncpy strchr strcmp strcpy strcspn strlen strncmp strnlen strrchr strspn strstr
  __libc_start_main __rseq_offset __rseq_size _r_debug
  __cxa_finalize __gmon_start__ _ITM_deregisterTMCloneTable _ITM_registerTMCloneTable"

any_of() { (IFS='|' && echo "($*)"); }

# holds RULE
holds() {
  cp -R "$TOP_SRCDIR/src" .
  chmod -R u+w src
  find src \( -name '.*' -o -name '*.o' -o -name '*.lo' \) -prune -exec rm -r {} + # of a build in the source tree
  "$1" >broken
  [ ! -s broken ] || fail "$(cat broken)"
}

# catches RULE FILE LINE TEXT: with LINE added to src/FILE, the rule says TEXT.
catches() {
  mkdir -p "src/$(dirname "$2")"
  echo "$3" >>"src/$2"
  "$1" >broken
  has broken "$4"
}

# includes_beyond FOLDER ALLOWED...: its includes of anything but itself and those folders and headers.
includes_beyond() { grep -rnE '^#include "[a-z0-9]+/' "src/$1" | grep -vE "#include \"$(any_of "$@")[/\"]" || true; }

# unlisted FOLDER NAME...: its folders that have none of those names.
unlisted() { find "$1" -mindepth 1 -maxdepth 1 -type d | grep -vE "/$(any_of "${@:2}")\$" | sed 's/$/ has no rule/'; }

upward_includes() {
  local layer before=
  unlisted src $LAYERS
  for layer in $LAYERS; do
    [ ! -d "src/$layer" ] || includes_beyond "$layer" $before
    before+=" $layer"
  done
}

test_a_folder_includes_only_from_those_before_it() {
  holds upward_includes
  catches upward_includes core/planted.c '#include "trace/replay.h"' core/planted.c
  catches upward_includes extra/planted.c '' 'src/extra has no rule'
}

includes_across_exec() {
  local part allowed
  unlisted src/exec $(cut -d' ' -f1 <<<"$EXEC_PARTS")
  unlisted src/exec/runtime $(cut -d' ' -f1 <<<"$RUNTIME_PARTS")
  while read -r part allowed; do
    [ -z "$part" ] || includes_beyond "exec/$part" $allowed
  done <<<"$EXEC_PARTS"
  while read -r part allowed; do
    [ -z "$part" ] || includes_beyond "exec/runtime/$part" $(printf 'exec/runtime/%s ' $allowed) |
      grep -E '"exec/runtime/[a-z]+/' || true
  done <<<"$RUNTIME_PARTS"
}

test_the_parts_of_exec_keep_to_their_processes() {
  holds includes_across_exec
  catches includes_across_exec exec/parent/planted.c '#include "exec/runtime/gate.h"' parent/planted.c
  catches includes_across_exec exec/runtime/planted.c '#include "base/map.h"' runtime/planted.c
  catches includes_across_exec exec/heap/planted.c '#include "exec/parent/parent.h"' heap/planted.c
  catches includes_across_exec exec/runtime/load/planted.c '#include "exec/runtime/translate/plan.h"' load/planted.c
  catches includes_across_exec exec/runtime/channel/planted.c '#include "exec/runtime/tiles/state.h"' channel/planted.c
  catches includes_across_exec exec/runtime/extra/planted.c '' 'runtime/extra has no rule'
}

# forbidden_imports LIBRARY. _FORTIFY_SOURCE turns memcpy into __memcpy_chk, and so on.
forbidden_imports() {
  nm -D -u "$1" | sed -E 's/.* //; s/@.*//; s/^__(.*)_chk$/\1/' >imports
  grep -vxE "$(any_of $IMPORTS)" imports || true
  readelf -lW "$1" | grep -ow TLS || true
}

test_the_runtime_imports_only_what_is_listed() {
  need_feature ZYDIS
  need nm readelf
  forbidden_imports "$TOP_BUILDDIR/tileemu-loader" >broken
  has imports ZydisDecoderInit
  [ ! -s broken ] || fail "the runtime uses" $(cat broken)
  echo 'void *malloc(unsigned long); __thread void *kept; void keep(void) { kept = malloc(1); }' |
    $CC -shared -fPIC -ftls-model=initial-exec -x c - -o planted.so
  forbidden_imports planted.so >broken
  has broken malloc
  has broken TLS
}

crowded_folders() {
  find src -name '*.c' | sed 's|/[^/]*$||' | sort | uniq -c | awk -v most=$MOST_FILES '$1 > most { print $2, "has", $1 }'
}

test_no_folder_is_crowded() {
  holds crowded_folders
  mkdir src/core/extra
  touch $(seq -f 'src/core/extra/%g.c' $MOST_FILES)
  [ -z "$(crowded_folders)" ]
  catches crowded_folders core/extra/last.c '' 'src/core/extra has 21'
}

# A file that is not listed would be missing from the package.
misplaced_in_the_build() {
  local folder
  find src -name '*.am' | grep -vE '^src/[^/]+/local\.am$' | sed 's/$/ is stray/'
  for folder in src/*; do
    [ -f "$folder/local.am" ] || { echo "$folder has no local.am" && continue; }
    grep -oE '\bsrc/[A-Za-z0-9_/.-]+' "$folder/local.am" | sort -u >listed
    grep -v "^$folder/" listed | sed "s|^|$folder/local.am lists |"
    find "$folder" -name '*.[chS]' -o -name '*.def' | sort | comm -23 - listed | sed 's/$/ is not listed/'
  done
}

test_each_top_folder_lists_its_own_files() {
  holds misplaced_in_the_build
  catches misplaced_in_the_build cli/local.am 'EXTRA_DIST += src/core/op.h' 'src/cli/local.am lists src/core/op.h'
  catches misplaced_in_the_build exec/heap/local.am '' 'src/exec/heap/local.am is stray'
  catches misplaced_in_the_build core/planted.h '' 'src/core/planted.h is not listed'
  catches misplaced_in_the_build extra/planted.c '' 'src/extra has no local.am'
}

# Types, enumerators and functions with the project's prefix that two files define. The linker sees only functions,
# and only those that meet in one program.
ambiguous_names() {
  find src -name '*.[ch]' | sort | xargs perl -0777 -ne '
    s{/\*.*?\*/}{}gs;
    my @types = (/\b(?:struct|union|enum) (te_\w+) \{/g, /^\} (te_\w+);/gm,
      /^typedef (?!(?:struct|union) (?:te_\w+) te_\w+;)[^;{(]*?(?:\{[^;]*?\}|\(\*)? ?\b(te_\w+)\)?[;(\[]/gm);
    my @enumerators = map { /(?:^|,)\s*(TE_\w+)\s*(?=[=,]|$)/g } /\benum (?:\w+ )?\{([^}]*)\}/g;
    my @functions = /^(?:\w[^\n;=]*?[ *])?(te_\w+)\([^;{}]*\) \{/gm;
    $files{$_}{$ARGV} = 1 for @types, @enumerators, @functions;
    END { keys %{$files{$_}} > 1 and print "$_ is defined in @{[sort keys %{$files{$_}}]}\n" for sort keys %files }'
}

test_a_name_has_one_meaning() {
  need perl
  holds ambiguous_names
  catches ambiguous_names view/planted.c 'typedef struct te_error { int code; } te_error;' 'te_error is defined in'
  catches ambiguous_names view/planted.c 'typedef void te_op(int code);' 'te_op is defined in'
  catches ambiguous_names view/planted.c 'typedef int te_map;' 'te_map is defined in'
  catches ambiguous_names view/planted.c 'enum { OTHER, TE_PAGE_BYTES = 1 };' 'TE_PAGE_BYTES is defined in'
  catches ambiguous_names view/planted.c 'char *te_step(int count) {}' 'te_step is defined in'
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
