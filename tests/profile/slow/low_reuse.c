/* One tile of C at a time, so that every multiply loads both of its factors. */
#include "kernel.h"

enum { SIDE = 16, DEPTH = 16 }; /* in tiles */

static void one_tile(int m, int n) {
  for (int k = 0; k < DEPTH; k++) {
    _tile_loadd(4, a + (m * DEPTH + k) * TILE, 64); /* advice: low-reuse */
    _tile_loadd(6, b + (n * DEPTH + k) * TILE, 64); /* advice: low-reuse */
    _tile_dpbssd(0, 4, 6);
  }
  _tile_stored(0, c, 64);
}

static void four_tiles(int m, int n) {
  for (int k = 0; k < DEPTH; k++) {
    _tile_loadd(4, a + (m * DEPTH + k) * TILE, 64);
    _tile_loadd(5, a + ((m + 1) * DEPTH + k) * TILE, 64);
    _tile_loadd(6, b + (n * DEPTH + k) * TILE, 64);
    _tile_loadd(7, b + ((n + 1) * DEPTH + k) * TILE, 64);
    multiply_2x2();
  }
  store_2x2();
}

int main(void) {
  configure(16, 64);
  for (int m = 0; m < SIDE; m += 1 + MENDED)
    for (int n = 0; n < SIDE; n += 1 + MENDED) (MENDED ? four_tiles : one_tile)(m, n);
  _tile_release();
}
