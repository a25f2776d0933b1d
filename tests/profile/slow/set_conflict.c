/* Rows of A that are 4,096 bytes apart, and are reused while B goes by. */
#include "kernel.h"

int main(void) {
  const int stride = MENDED ? 4160 : 4096;
  configure(16, 64);
  for (int n = 0; n < 400; n++)
    for (int k = 0; k < 4; k++) {
      _tile_loadd(4, a + 64 * k, stride);               /* advice: set-conflict */
      _tile_loadd(5, a + 64 * k + 16 * stride, stride); /* advice: set-conflict */
      load_b(b + 2 * TILE * (n % 16 * 4 + k));
      multiply_2x2();
    }
  store_2x2();
  _tile_release();
}
