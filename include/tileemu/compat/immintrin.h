/* With this directory on the include path, a kernel that includes <immintrin.h> gets the emulated tile
 * intrinsics, on any host. */
#pragma GCC system_header

#if defined(__x86_64__)
#include_next <immintrin.h>
#endif
#include <tileemu/amxintrin.h>
