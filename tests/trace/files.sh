# Text traces and arrays as people save them.
. "$(dirname "$0")/../lib/lib.sh"

FIRST=$TOP_SRCDIR/traces/conformance/amx_first.tasm

holds() {
  expect 0 tileemu run "$1"
  has out "1  passed, 0 failed"
}

test_text_as_editors_save_it() {
  local edit
  for edit in 's/$/\r/' '1s/^/\xEF\xBB\xBF/' 's/ \+/\t/g' 's/$/  /' 's/#/;/' 's|#|//|' 's/ }/, }/' \
    's/^\(t.*[0-9]\)$/\1,/' 's/^[.a-z0-9]*/\U&/; s/tmm/TMM/g; s/ bf16/ BF16/; s/spr/SPR/' 's/, /,\xC2\xA0/'; do
    sed "$edit" "$FIRST" >t.tasm
    cmp -s t.tasm "$FIRST" && fail "$edit changed nothing"
    holds t.tasm
  done
  printf %s "$(cat "$FIRST")" >t.tasm
  holds t.tasm
}

test_utf16_is_named() {
  need iconv
  iconv -f UTF-8 -t UTF-16 "$FIRST" >t.tasm
  expect 2 tileemu run t.tasm
  has err UTF-16
}

test_paths_with_spaces_and_accents() {
  mkdir "mes données"
  printf '\1\2\3\4' >"mes données/été 1.raw"
  printf '%s\n' '.buffer a u8 4 = file "été 1.raw"' '.expect a u32 = { 0x04030201 }' >"mes données/à voir.tasm"
  holds "mes données/à voir.tasm"
  tileemu run -q "mes données/à voir.tasm" --dump "a=mes données/ça=1.raw"
  cmp "mes données/"*1.raw
}

test_a_decimal_comma_locale_changes_nothing() {
  need localedef
  localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 2>/dev/null || skip "the locale sources are not installed"
  sed 's/2.75 16/2.5 16/' "$FIRST" >t.tasm
  expect 1 tileemu run --json plain.json t.tasm
  export LOCPATH=$PWD
  [ "$(env LC_ALL=de_DE.UTF-8 printf %.1f 1)" = 1,0 ]
  expect 1 env LC_ALL=de_DE.UTF-8 ${EMULATOR:-} "$TILEEMU" run --json german.json t.tasm
  has err "got 2.75 (0x40300000), expected 2.5 (0x40200000)"
  cmp plain.json german.json
}

test_arrays_as_numpy_saves_them() {
  need_numpy
  "$PYTHON" - <<'END'
import numpy as np
a = np.array([[1.5, -2, 1 + 2**-8], [0.25, 1 + 3 * 2**-8, 7]])
for version in 1, 2, 3:
    with open(f"version{version}.npy", "wb") as f:
        np.lib.format.write_array(f, a.astype("f4"), (version, 0))
np.save("fortran.npy", np.asfortranarray(a, "f4"))
np.save("big.npy", a.astype(">f4"))
np.save("big_fortran.npy", np.asfortranarray(a, ">f8"))
np.save("half.npy", a.astype("f2"))
np.save("flat.npy", a.ravel())
END
  local file
  for file in *.npy; do
    printf '%s\n' ".buffer a bf16 2x3 = file \"$file\"" '.expect a u16 = { 0x3fc0 0xc000 0x3f80 0x3e80 0x3f82 0x40e0 }' >t.tasm
    holds t.tasm
    printf '%s\n' ".buffer a f16 2x3 = file \"$file\"" '.expect a u16 = { 0x3e00 0xc000 0x3c04 0x3400 0x3c0c 0x4700 }' >t.tasm
    holds t.tasm
  done
}

unreadable() {
  echo ".buffer a $1 = file \"$2\"" >t.tasm
  expect 2 tileemu run t.tasm
  has err "t.tasm:1: $2"
  has err "$3"
}

test_doubtful_arrays_are_refused_with_the_cause() {
  need_numpy
  "$PYTHON" - <<'END'
import numpy as np
np.save("signed.npy", np.ones(6, "i2"))
np.save("floats.npy", np.ones((3, 2), "f4"))
np.save("large.npy", np.full(6, 300))
np.save("objects.npy", np.array([None] * 6))
np.savez("archive.npz", np.ones(6))
END
  head -c -1 floats.npy >short.npy
  unreadable "bf16 6" signed.npy "the values or the bits"
  unreadable "s8 6" floats.npy "astype"
  unreadable "f32 2x3" floats.npy "transpose"
  unreadable "f32 7" floats.npy "has 6 values"
  unreadable "u8 6" large.npy "300"
  unreadable "u8 6" objects.npy "|O"
  unreadable "f32 6" archive.npz "numpy.save"
  unreadable "f32 6" short.npy "cut short"
}

# npy FILE DTYPE BYTES: two elements, as numpy.save writes them.
npy() { printf "\x93NUMPY\1\0\x76\0%-117s\n$3" "{'descr': '$2', 'fortran_order': False, 'shape': (2,), }" >"$1"; }

# loads_as FILE TYPE VALUES
loads_as() {
  printf '%s\n' ".buffer a $2 2 = file \"$1\"" ".expect a $2 = { $3 }" >t.tasm
  holds t.tasm
}

test_the_types_of_ml_dtypes() {
  npy bf16.npy '<V2' '\xc0\x3f\x00\xc0'
  npy e5m2.npy '<f1' '\x3e\xc0'
  npy e4m3.npy '<V1' '\x3c\xc0'
  local type
  for type in bf16 f16 f32; do loads_as bf16.npy $type '1.5 -2'; done
  for type in e5m2 e4m3 f32; do loads_as e5m2.npy $type '1.5 -2'; done
  loads_as e4m3.npy e4m3 '1.5 -2'
  loads_as bf16.npy s16 '0x3fc0 0xc000'
  loads_as e5m2.npy u8 '0x3e 0xc0'
  loads_as e4m3.npy s8 '0x3c 0xc0'
  unreadable "s32 2" bf16.npy "holds bf16"
  unreadable "e5m2 2" e4m3.npy "cannot be e5m2"
  unreadable "f32 2" e4m3.npy "cannot be f32"
}

# foreign FILE WORDS BYTES: refused though its size is right, and read once it is named .raw.
foreign() {
  printf "$3" >"$1"
  unreadable "u8 $(wc -c <"$1")" "$1" "$2"
  cp "$1" same.raw
  sed -i "s/$1/same.raw/" t.tasm
  expect 0 tileemu run t.tasm
}

test_other_formats_are_not_taken_for_raw_bytes() {
  foreign a.csv CSV '1,2\n'
  foreign A.TXT text '7'
  foreign a.pt PyTorch 'PK\3\4'
  foreign a.onnx ONNX '\10\7'
  foreign a.safetensors safetensors '\2\0\0\0\0\0\0\0{}'
  foreign a.npy.gz compressed '\x1f\x8b\10\0'
  foreign weights safetensors '\10\0\0\0\0\0\0\0{"a":{}}'
  foreign pytorch_model.bin zip 'PK\3\4\0\0'
  foreign a.dat pickle '\x80\4\x95\1\0'
  foreign a.dat "numbers as text" '# x y\n1.0e+00 -2.5e-01\nnan 4\n'
  foreign a.bin "numbers as text" '\xef\xbb\xbfx;y\r\n1,5;2\r\n'
  foreign a.out "numbers as text" '\xff\xfe1\0\t\0002\0\t\0003\0'
}

test_raw_bytes_may_look_like_text() {
  local bytes
  for bytes in '1234' '    ' '\n\n\n\n' ' !"#$&()*+,-./0123456789:;<' '1 2\0' '\x80\x3f\x80\x3f'; do
    printf "$bytes" >a.bin
    echo ".buffer a u8 $(wc -c <a.bin) = file \"a.bin\"" >t.tasm
    expect 0 tileemu run t.tasm --dump a=copy
    cmp a.bin copy
  done
}

test_a_numpy_user_validates_a_kernel() {
  need_numpy
  "$PYTHON" - <<'END'
import numpy as np
random = np.random.default_rng(1)
a, b = random.integers(0, 256, (13, 40)).astype("u1"), random.integers(-128, 128, (40, 9)).astype("i1")
np.save("a.npy", a)
np.save("b.npy", b.reshape(10, 4, 9).transpose(0, 2, 1))
np.save("want.npy", a.astype("i4") @ b)
END
  printf '%s\n' '.tilecfg cfg tmm0=13x36 tmm1=13x40 tmm2=10x36' '.buffer a u8 13x40 = file "a.npy"' \
    '.buffer b s8 10x36 = file "b.npy"' '.buffer c s32 13x9' 'ldtilecfg [cfg]' 'tileloadd tmm1, [a], 40' \
    'tileloadd tmm2, [b], 36' 'tdpbusd tmm0, tmm1, tmm2' 'tilestored [c], 36, tmm0' '.expect c s32 = file "want.npy"' >t.tasm
  holds t.tasm
  tileemu run -q t.tasm --dump c=c.npy
  "$PYTHON" -c 'import numpy as np; c = np.load("c.npy"); assert c.dtype == "i4" and np.array_equal(c, np.load("want.npy"))'
}

run_tests "$@"
