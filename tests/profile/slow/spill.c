/* A tile of C that goes through memory at every step of K. */
#include "kernel.h"

int main(void) {
  configure(16, 64);
  for (int k = 0; k < 400; k++) {
    if (!MENDED) _tile_loadd(0, c, 64); /* advice: spill */
    _tile_loadd(4, a + 2 * TILE * (k % 4), 64);
    _tile_loadd(5, a + 2 * TILE * (k % 4) + TILE, 64);
    load_b(b + 2 * TILE * (k % 4));
    multiply_2x2();
    if (!MENDED) _tile_stored(0, c, 64); /* the store */
  }
  store_2x2();
  _tile_release();
}
