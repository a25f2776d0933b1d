/* A matrix that starts 16 bytes into a cache line, as one from malloc does. */
#include "kernel.h"

int main(void) {
  const int8_t *rows = a + (MENDED ? 0 : 16);
  configure(16, 64);
  for (int pass = 0; pass < 40; pass++)
    for (int k = 0; k < 32; k++) {
      _tile_loadd(4, rows + 64 * k, 2112);         /* advice: split-lines */
      _tile_loadd(5, rows + 64 * k + 65536, 2112); /* advice: split-lines */
      load_b(b + 2 * TILE * k);
      multiply_2x2();
    }
  store_2x2();
  _tile_release();
}
