#!/bin/bash
# `tileemu view`: what its pictures hold, and its window under Xvfb with real key and pointer events.
. "$(dirname "$0")/../lib/lib.sh"

K_TAIL=$TOP_SRCDIR/traces/amx_k_tail.tasm
NAN=ff2e93 INFINITY=ffffff CLIPPED=ff5c5c ROW_OF_A=5ee6a8 COLUMN_OF_B=b79cff

need_view() {
  need_feature SDL
  unset DISPLAY WAYLAND_DISPLAY SDL_VIDEODRIVER
  tileemu view "$K_TAIL" --png probe.png --size 200x200 2>err || ! grep -q 'found no font' err || skip "no font is installed"
}

# pixels PICTURE COLOUR X,Y,WIDTH,HEIGHT: how many have that colour there, on the 1600x900 page.
pixels() { "$PYTHON" "$TOP_SRCDIR/tests/debug/view_pixels.py" "$@"; }
shows() { [ "$(pixels "$@")" -gt 0 ] || fail "$1 lacks $2 in $3"; }
hides() { [ "$(pixels "$@")" -eq 0 ] || fail "$1 has $2 in $3"; }

test_a_picture_marks_nans_and_what_fed_them() {
  need_view
  need_numpy
  # A's cells are 13.125 x 12 from (404, 540); C's are 16 x 12 from (836, 540).
  expect 0 tileemu view "$K_TAIL" --png before.png --at 57 --size 800x450
  expect 0 tileemu view "$K_TAIL" --png after.png --at 58 --size 800x450 --select 'tmm0[11,9]'
  shows before.png $NAN 732,600,14,12
  shows before.png $INFINITY 784,672,14,12
  hides before.png $NAN 836,540,256,192
  shows after.png $NAN 836,600,256,12
  hides after.png $NAN 836,614,256,54
  shows after.png $ROW_OF_A 500,668,100,20
  shows after.png $COLUMN_OF_B 976,400,24,50
  hides after.png $COLUMN_OF_B 836,400,130,50
}

test_a_picture_marks_clipping() {
  need_view
  need_numpy
  expect 0 tileemu view "$TOP_SRCDIR/traces/xe2_gemm_bf16.tasm" --png whole.png --at 3 --size 800x450
  expect 0 tileemu view "$TOP_SRCDIR/traces/xe2_gemm_bf16.tasm" --png clipped.png --at 9 --size 800x450
  hides whole.png $CLIPPED 1168,356,392,350
  shows clipped.png $CLIPPED 1168,620,190,80
  hides clipped.png $CLIPPED 1168,356,392,230
}

# The kernel's first call waits for memory, and its second for L2.
test_the_profile_page_shows_stalls_and_roofs() {
  need_view
  need_numpy
  local memory=ff6b8a l2=3fa9f5 l3=b79cff stalls=152,218,1408,30
  sed 's/CALLS = 1/CALLS = 2/; s/M = 256/M = 64/' "$TOP_SRCDIR/tests/profile/measured/from_l2.tasm" >twice.tasm
  expect 0 tileemu view twice.tasm --profile --png cold.png --at 40 --size 800x450
  expect 0 tileemu view twice.tasm --profile --png warm.png --at 2000 --size 800x450
  shows cold.png $memory $stalls
  hides warm.png $memory $stalls
  shows warm.png $l2 $stalls
  shows warm.png $memory 152,288,400,70
  hides warm.png $memory 1400,288,160,70
  shows warm.png $memory 88,470,476,288
  hides warm.png $l3 88,470,476,288
  echo .target bmg >empty.tasm
  for trace in empty.tasm "$TOP_SRCDIR"/traces/{conformance/amx_faults,xe2_local,xe2_gemm_bf16}.tasm; do
    expect 0 tileemu view "$trace" --profile --png a.png --size 320x200
  done
}

test_odd_moments_can_be_drawn() {
  need_view
  local at
  echo .target bmg >empty.tasm
  expect 0 tileemu view empty.tasm --png - --size 320x200
  [ "$(head -c 4 out | tail -c 3)" = PNG ]
  for at in 0 1 3 8 13 16; do
    expect 0 tileemu view "$TOP_SRCDIR/traces/conformance/amx_faults.tasm" --png a.png --at $at --size 320x200
  done
  for at in 1 7 8 15; do expect 0 tileemu view "$TOP_SRCDIR/traces/xe2_local.tasm" --png a.png --at $at --size 320x200; done
}

test_wrong_calls() {
  need_view
  expect 2 tileemu view "$K_TAIL" --png a.png --at 67
  has err 'the trace has 66'
  expect 2 tileemu view "$K_TAIL" --png a.png --select tmm9
  expect 2 tileemu view "$K_TAIL" --png a.png --size 5x5
  expect 2 tileemu view "$K_TAIL" --png a.png --font "$K_TAIL"
  has err 'cannot be read as a font'
  [ ! -e a.png ]
  expect 2 tileemu view "$K_TAIL" --png nowhere/a.png
  has err nowhere/a.png
  XDG_RUNTIME_DIR=$PWD ASAN_OPTIONS=detect_leaks=0 expect 2 tileemu view "$K_TAIL"
  has err '--png FILE needs no display'
}

test_a_build_without_it_names_the_packages() {
  ! grep -q '^#define HAVE_SDL 1' "$TOP_BUILDDIR/config.h" || skip "built with SDL"
  expect 2 tileemu view "$K_TAIL"
  has err libsdl2-dev
}

# eventually COMMAND...
eventually() {
  local attempt
  for attempt in {1..400}; do
    "$@" && return
    sleep 0.05
  done
  fail "after $attempt tries: $*: $(cat title err 2>/dev/null)"
}

titled() { xdotool getwindowname "$window" >title && grep -qF -- "$1" title; }
found_window() { window=$(xdotool search --name 'tileemu: instruction' 2>/dev/null); }

# does XDOTOOL-COMMAND TITLE
does() {
  xdotool $1
  eventually titled "$2"
}

test_the_window() {
  need_view
  need Xvfb xdotool
  local viewer window
  Xvfb -displayfd 3 -nolisten tcp -noreset -screen 0 800x450x24 3>display 2>/dev/null &
  trap "kill $! 2>/dev/null" EXIT
  eventually test -s display
  export DISPLAY=:$(cat display)
  xdotool mousemove 1 1
  # Xlib and D-Bus keep memory to the end.
  SDL_VIDEODRIVER=x11 ASAN_OPTIONS=detect_leaks=0 tileemu view "$K_TAIL" --size 800x450 >out 2>err &
  viewer=$!
  eventually found_window
  xdotool windowmove "$window" 0 0 windowfocus --sync "$window"
  does 'key Right Right Right' 'instruction 3 of 66'
  does 'key Left' 'instruction 2 of'
  does 'key m' 'instruction 10 of'
  does 'key End' 'instruction 66 of'
  does 'key shift+m' 'instruction 61 of'
  does 'key Home n' 'instruction 58 of 66, tmm0[5,0] = nan'
  does 'mousemove 395 339' 'tmm4[11,29] = inf'
  does 'mousemove 494 303' 'tmm0[5,9] = nan'
  does 'mousemove 394 421 click 1' 'instruction 33 of'
  does 'mousedown 1 mousemove 780 421 mouseup 1' 'instruction 66 of'
  does 'mousemove 100 75 click 1' 'instruction 42 of'
  xdotool key s
  eventually test -s tileemu-42.png
  does 'key p Right' 'instruction 43 of 66, profile'
  does 'key p Home n' 'instruction 58 of 66, tmm0[5,0] = nan'
  does 'key End Left Left' 'instruction 64 of'
  does 'key space' 'instruction 66 of'
  xdotool key q
  wait $viewer || fail "the viewer ended with status $?: $(cat err)"
}

run_tests "$@"
