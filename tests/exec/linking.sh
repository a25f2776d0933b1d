#!/bin/bash
# exec on programs however they are linked: static, with musl, by Go, and with no C library.
. "$(dirname "$0")/lib.sh"

processes_threads_and_signals() {
  run 0 --permission strict -- sh -c './processes every_exec && ./threads side_by_side && ./signals nested &&
    ./signals timer_storm && ./transparency proc_shows_the_program'
  json report.json '.instructions.by_mnemonic.tdpbssd > 4013 and .processes == 9'
}

# everything_works FLAG...
everything_works() {
  local name
  need_linking "$@"
  for name in processes threads signals faults transparency; do compile $name $name.c -O1 "$@"; done
  both_ways processes_threads_and_signals
  run 132 -- ./faults released
  has err '#UD: tilezero tmm0'
  run 0 --record trace.bin -- ./processes forking
  expect 0 tileemu run trace.bin --json replay.json
  json replay.json '.instructions.by_mnemonic.tdpbssd == 2 and .expectations.passed >= 4'
}

test_static() {
  everything_works -static
  passes signals profiler
}

# A page that cannot be screened costs a signal at each entry, and `gcc -static` makes no index of the unwind information.
test_a_static_program_is_screened_by_its_unwind_information() {
  need_linking -static
  compile hidden hidden.c -static -s
  for name in described_code_stays_executable after_data after_data_that_decodes after_data_in_a_function look_alikes; do
    both_ways run 0 -- ./hidden $name
  done
}

# As with debug information, or an archive at its end: the file is mapped for a moment, and nothing else grows with it.
test_a_large_static_file_fits_a_limit_on_the_address_space() {
  need_linking -static
  truncate -s 8G empty
  ulimit -v $((10 << 20))
  "$TILEEMU" --version || skip "this build needs more address space"
  run 0 -- ./empty
}

# Linux ignores section headers. Two bytes on, each function would start with data that swallows its CPUID or XGETBV.
test_a_false_address_of_the_unwind_information_is_not_believed() {
  local headers number at
  need readelf
  need_linking -static
  compile hidden hidden.c -static
  headers=$(readelf -h hidden | awk '/Start of section headers/ { print $5 }')
  number=$(readelf -SW hidden | sed -n 's/^ *\[ *\([0-9]*\)\] \.eh_frame .*/\1/p')
  at=$((headers + 64 * number + 16))
  printf '%b' "\\x$(printf %x $(($(od -An -tu1 -j$at -N1 hidden) + 2)))" | dd of=hidden bs=1 seek=$at conv=notrunc
  both_ways run 0 -- ./hidden alone_after_data
}

test_static_pie_and_stripped() { everything_works -static-pie -s; }

with_musl() {
  need musl-gcc
  CC=musl-gcc everything_works "$@"
}
test_musl() { with_musl; }
test_static_musl() { with_musl -static; }

test_a_fault_in_a_static_program_has_its_line() {
  need_feature DW
  need_linking -static
  compile faults faults.c -static
  run 132 -- ./faults released
  has err "faults.c:$(grep -n 'line: after-release ' "$PROGRAMS/faults.c" | cut -d: -f1): #UD"
}

test_no_c_library() {
  for flags in -static -static-pie '-pie -Wl,--dynamic-linker=/lib64/ld-linux-x86-64.so.2'; do
    need_feature ZYDIS
    $CC -O2 -fPIE -ffreestanding -fno-stack-protector -nostdlib -Wl,-e,start $flags "$PROGRAMS/bare.c" -o bare
    both_ways run 0 --permission strict -- ./bare
    multiplies 1
  done
}

# go_works FLAG...
go_works() {
  need_feature ZYDIS
  need go
  cp -R "$PROGRAMS/goroutines" .
  (cd goroutines && GOCACHE=$SCRATCH/go GOFLAGS=-buildvcs=false GOPROXY=off go build -o ../built "$@")
  both_ways run 0 --permission strict --check -- ./built
  multiplies 1600
  has err 'not checked against heap blocks'
}
test_go() { go_works; }
test_go_pie() { go_works -buildmode=pie; }
test_go_linked_by_the_c_compiler() { CGO_ENABLED=1 go_works -ldflags=-linkmode=external; }

test_the_dynamic_linker_as_the_program() {
  compile processes processes.c -no-pie -fno-plt -Wl,-z,now -s
  passes processes every_exec 6
  run 0 -- /lib64/ld-linux-x86-64.so.2 ./processes forking
  multiplies 2
}

test_a_damaged_program_is_refused() {
  program detect
  head -c 9000 detect >short
  chmod +x short
  run 125 -- ./short
  has err 'short: cannot be loaded: a segment runs past the end of the file'
}

run_tests "$@"
