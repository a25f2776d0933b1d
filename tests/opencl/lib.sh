# Sourced by the tests of the OpenCL driver.
. "$(dirname "${BASH_SOURCE[0]}")/../launch/lib.sh"
HOSTS=$TOP_SRCDIR/tests/opencl/hosts

if ! grep -q '^#define HAVE_OPENCL 1' "$TOP_BUILDDIR/config.h"; then
  echo '1..0 # SKIP built without the OpenCL driver'
  exit 0
fi

gpu() { tileemu exec --target bmg "$@"; }

# host NAME [LIBRARY...]: builds hosts/NAME.c once, as $SCRATCH/NAME. It needs the driver's sanitizers.
host() {
  [ ! -x "$SCRATCH/$1" ] || return 0
  echo 'int main(void) {}' | $CC -x c - -o probe -lOpenCL "${@:2}" 2>/dev/null || skip "-lOpenCL ${*:2} cannot be linked"
  $CC ${BUILD_CFLAGS:-} -pthread "$HOSTS/$1.c" -o "$SCRATCH/$1" "${@:2}" -lOpenCL -lm
}

# For hosts that were not built here.
need_plain_driver() { [[ ${BUILD_CFLAGS:-} != *-fsanitize* ]] || skip "the driver is built with a sanitizer"; }
