/* The GEMM of gemm.tasm as ordinary AMX source, for exec and for the drop-in header. */
#include "gemm.h"
#include <immintrin.h>

int main(void) {
  if (!read_factors()) return 2;
  _tile_loadconfig(config);
  for (int32_t i = 0; i < 2; i++) {
    _tile_zero(0);
    for (int32_t k = 0; k < 3; k++) {
      _tile_loadd(1, &a[16 * i][32 * k], sizeof *a);
      _tile_loadd(2, b[16 * k], sizeof *b);
      _tile_dpbf16ps(0, 1, 2);
    }
    _tile_stored(0, c[16 * i], sizeof *c);
  }
  _tile_release();
  return !write_product();
}
