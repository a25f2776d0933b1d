# bash installed.sh PREFIX
# Runs every command of a full install, in a folder that holds a copy of tests/api/programs/.
set -euo pipefail
trap 'echo "installed.sh:$LINENO failed: $BASH_COMMAND" >&2' ERR
export PATH=$1/bin:$PATH PKG_CONFIG_PATH=$1/lib/pkgconfig LD_LIBRARY_PATH=$1/lib

tileemu --version
tileemu asm programs/gemm.tasm -o gemm.bin
tileemu run -q gemm.bin --dump a=a.raw --dump b=b.raw --dump c=c.raw
tileemu disasm gemm.bin -o again.tasm
tileemu diff gemm.bin again.tasm
tileemu debug gemm.bin -e 'step 5' -e 'print tmm0 f32' >/dev/null
tileemu view gemm.bin --png gemm.png
test -s gemm.png
tileemu info bmg >/dev/null
tileemu selftest --cases 8 >/dev/null

cat a.raw b.raw >factors
cc programs/gemm_api.c $(pkg-config --cflags --libs tileemu) -o api
./api <factors 2>/dev/null | cmp - c.raw
cc -I"$1/include/tileemu/compat" programs/gemm_intrinsics.c $(pkg-config --cflags --libs tileemu) -o header
TILEEMU_QUIET=1 ./header <factors | cmp - c.raw
if [ "$(uname -m)" = x86_64 ]; then
  cc -O1 -mamx-tile -mamx-bf16 programs/gemm_intrinsics.c -o native
  tileemu scan native >/dev/null
  tileemu exec -q --require-amx --permission granted -- ./native <factors | cmp - c.raw
fi

echo 'kernel void count(global uchar *out) { out[get_global_id(0)] = 97 + get_sub_group_local_id(); }' >count.cl
tileemu launch -q count.cl --global 16 --local 16 --arg out:letters.raw:u8:16
test "$(cat letters.raw)" = abcdefghijklmnop

tileemu exec -q --target bmg -- clinfo -l | grep Battlemage >/dev/null

test -s "$1/share/man/man1/tileemu.1"
test -s "$1/share/bash-completion/completions/tileemu"
for page in $(grep -o '(docs/[a-z.-]*)' "$1/share/doc/tileemu/README.md" | tr -d '()'); do
  test -s "$1/share/doc/tileemu/$page"
done
