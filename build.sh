#!/bin/sh
# Installs what is missing, builds tileemu in build/, and then runs a sample or the tests.
set -eu

usage() {
  cat <<END
Usage: ./build.sh [COMMAND [configure options]]

  build     build in build/ (the default)
  demo      build, and run a sample binary trace
  check     build, and run the tests
  bench     build, and run the benchmarks
  packages  install the Debian packages that are named, where they are missing

On Debian and its relatives, missing packages are installed, through sudo unless you are root. Elsewhere, or
with TILEEMU_INSTALL=no, they are only listed.
END
}

REQUIRED="gcc libc6-dev make autoconf automake libtool pkg-config libzstd-dev libjansson-dev"
# Each of these brings a command or some tests, and is left out where the distribution does not offer it.
OPTIONAL="libzydis-dev libdw-dev libedit-dev libsdl2-dev libsdl2-ttf-dev libpng-dev fonts-dejavu-core
  llvm-22-dev clang-22 mlir-22-tools opencl-c-headers"
# Any translator of SPIR-V will do, and Debian 12 and 13 each offer one of these.
ls /usr/bin/llvm-spirv* >/dev/null 2>&1 || OPTIONAL="$OPTIONAL llvm-spirv-19 llvm-spirv-15"
FOR_TESTS="ocl-icd-opencl-dev clinfo python3-pyopencl libclblast-dev
  check libmpfr-dev libsimde-dev libdnnl-dev g++ gdb jq python3-numpy xvfb xauth xdotool cmake meson
  ninja-build locales man-db qemu-user-static abigail-tools musl-tools golang-go valgrind libclang-rt-22-dev
  csmith libcsmith-dev strace"

missing() {
  for package; do
    # Another architecture's copy counts only if it is the one that is named.
    case $package in *:*) wanted=${package#*:} ;; *) wanted=$(dpkg --print-architecture) ;; esac
    dpkg-query -W -f '${Architecture} ${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -qxE "($wanted|all) installed" || echo "$package"
  done
}

offered() {
  for package; do
    if LC_ALL=C apt-cache policy "$package" | grep -q 'Candidate: [0-9]'; then echo "$package"; fi
  done
}

# older_llvm PACKAGE...: if LLVM 22 is among them and is not offered, the newest that is. All but MLIR works with it.
older_llvm() {
  case " $* " in *' llvm-22-dev '*) ;; *) return 0 ;; esac
  offered llvm-22-dev llvm-21-dev llvm-20-dev llvm-19-dev | sed -n '1{/22/!s/llvm-\(..\)-dev/& clang-\1/p;}'
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "build.sh: tileemu uses the equivalents of these Debian packages:" "$@"
    return
  fi
  set -- $(missing "$@")
  [ $# -gt 0 ] || return 0
  if [ "${TILEEMU_INSTALL:-}" = no ] || ! as_root apt-get update -qq; then
    echo "build.sh: going on without these packages:" "$@"
    return
  fi
  set -- $(offered "$@") $(missing $(older_llvm "$@"))
  [ $# -gt 0 ] || return 0
  echo "build.sh: installing" "$@"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
  reconfigure=yes
}

# show_progress TOTAL: counts make's lines for compiled files, and passes on all else. A terminal gets one line that
# changes, and a log a line for each quarter. It fails unless the last line is "built".
show_progress() {
  count=0 erase= line=
  [ ! -t 1 ] || erase='\r\033[K'
  while IFS= read -r next; do
    line=$next
    case $line in
    '  CC  '* | '  CPPAS '*)
      count=$((count + 1))
      if [ -n "$erase" ]; then
        printf "${erase}build.sh: compiled %d of %d files" $count "$1"
      elif [ "$1" -gt 0 ] && [ $((4 * count % $1)) -lt 4 ]; then
        echo "build.sh: compiled $count of $1 files"
      fi
      ;;
    '  CCLD '* | '  AR  '* | '  GEN '* | 'copying selected object files'* | built) ;;
    *) printf "$erase%s\n" "$line" >&2 ;;
    esac
  done
  printf "$erase"
  [ "$line" = built ]
}

build() {
  [ -f build/Makefile ] || echo "build.sh: configuring"
  [ -f configure ] || log=$(autoreconf -i 2>&1) || { echo "$log" >&2 && exit 1; }
  mkdir -p build
  if [ ! -f build/Makefile ] || [ $# -gt 0 ]; then
    (cd build && ../configure -q "$@")
  elif [ $reconfigure = yes ]; then
    (cd build && ./config.status -q --recheck && ./config.status -q)
  fi
  # A dry run would take config.h for changed.
  total=$($MAKE -n -o config.h all-am 2>/dev/null | grep -cE 'echo "  (CC|CPPAS) ' || true)
  { $MAKE 2>&1 && echo built; } | show_progress "$total"
}

cd "$(dirname "$0")"
MAKE="make -s -C build -j$(getconf _NPROCESSORS_ONLN)"
reconfigure=no
command=${1:-build}
[ $# = 0 ] || shift

case $command in
build | demo) install_packages $REQUIRED $OPTIONAL ;;
check) install_packages $REQUIRED $OPTIONAL $FOR_TESTS ;;
bench) install_packages $REQUIRED $OPTIONAL $FOR_TESTS pocl-opencl-icd ;;
packages) install_packages "$@" && exit ;;
-h | --help) usage && exit ;;
*) usage >&2 && exit 2 ;;
esac
build "$@"

case $command in
demo)
  (set -x && build/tileemu asm traces/conformance/amx_gemm.tasm -o build/gemm.bin && build/tileemu run build/gemm.bin)
  ;;
check) $MAKE check VERBOSE=1 ;;
bench) $MAKE bench ;;
esac
