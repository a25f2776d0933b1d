/* Tiles of 8 rows of 32 bytes, which need eight multiplies for the work of one. */
#include "kernel.h"

int main(void) {
  configure(MENDED ? 16 : 8, MENDED ? 64 : 32);
  for (int k = 0; k < (MENDED ? 200 : 1600); k++) {
    _tile_loadd(4, a, 64);
    _tile_loadd(6, b, 64);
    _tile_loadd(7, b + TILE, 64);
    _tile_dpbssd(0, 4, 6); /* advice: low-fill */
    _tile_dpbssd(1, 4, 7); /* advice: low-fill */
    _tile_loadd(5, a + TILE, 64);
    _tile_dpbssd(2, 5, 6); /* advice: low-fill */
    _tile_dpbssd(3, 5, 7); /* advice: low-fill */
  }
  store_2x2();
  _tile_release();
}
